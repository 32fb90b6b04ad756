"""Where a file could mean two things, the reader asks, and names the true cause."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from bandits import read_trace

RATIOS = np.random.default_rng(0).integers(1, 100, (40, 4)) / 100
PERCENT = {"range": (0, 100), "better": "higher"}
SCALES = {
    "ratios": (RATIOS, {}),
    "bits": (RATIOS.round(), {}),
    "percent": ((100 * RATIOS).round(), PERCENT),
    "decibels": ((-100 * RATIOS).round(), {"range": (-100, 0), "better": "lower"}),
}


def read(text, **options):
    return read_trace(io.StringIO(text), **options)


def refusal(text, **options):
    with pytest.raises(ValueError) as caught:
        read(text, **options)
    return str(caught.value)


def wide(values, names):
    return pd.DataFrame(values, columns=list(names)).to_csv(index=False)


def long(rows, header="timestamp,channel,pdr"):
    """Rows of (channel, value), one every 35 ms."""
    lines = [f"{1.74e9 + 0.035 * n},{c},{x}" for n, (c, x) in enumerate(rows)]
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n65,222\n7,126\n",
        "a,b\n-86,-102\n-98,-95\n",
        "a,b\n-86,\n-98,-95\n",
        "a,b\n5%,20%\n",
        "loss a,loss b\n0.5,\n0.1,0.2\n",
        "2024-01-31, 12:00:00, 100000000, 102000000, 1000000.00, 8, -70, -80\n",
    ],
)
def test_advice_offers_both_directions_and_no_worst_value_before_it_has_one(text):
    message = refusal(text)
    assert sorted(re.findall("better='(\\w+)'", message)) == ["higher", "lower"]
    assert "missing=" not in message
    assert "better='higher'" not in refusal(text + "1,x\n", better="lower")


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("threshold", [-200, -98, -90, -86, 0])
def test_the_worst_value_that_is_advised_earns_nothing(threshold, better):
    text = "a,b\n-86,\n-98,-95\n"
    options = {"threshold": threshold, "better": better}
    worst = re.search(r"missing=(-?\d+)", refusal(text, **options))[1]
    with pytest.warns(UserWarning, match="Filled"):
        assert read(text, missing=worst, **options).rewards[0, 1] == 0


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("names", ["NESW", "IJKL"])
@pytest.mark.parametrize("time_column", [None, "none"])
def test_a_channel_named_by_a_letter_is_a_channel(names, scale, time_column):
    values, options = SCALES[scale]
    table = read(wide(values, names), time_column=time_column, **options)
    assert table.arm_names == tuple(names)
    assert np.allclose(table.rewards, RATIOS.round() if scale == "bits" else RATIOS)


@pytest.mark.parametrize("name", ["T", "NO", "ID", "Day", "MS", "slot", "air time"])
@pytest.mark.parametrize("scale", SCALES)
def test_a_channel_named_like_a_time_is_never_dropped(name, scale):
    values, options = SCALES[scale]
    text = wide(values, [name, "b", "c", "d"])
    expected = read(wide(values, "abcd"), **options).rewards
    assert np.array_equal(read(text, time_column="none", **options).rewards, expected)
    if name in ("NO", "ID", "slot") and scale == "ratios":  # no index has fractions
        assert np.array_equal(read(text).rewards, expected)
    else:
        assert "time_column='none' if it is a channel" in refusal(text, **options)


@pytest.mark.parametrize("name", ["N", "t", "id", "seconds"])
@pytest.mark.parametrize("scale", SCALES)
def test_a_true_index_is_still_sorted_by(name, scale):
    values, options = SCALES[scale]
    order = np.random.default_rng(1).permutation(40)
    text = wide(np.c_[1 + order, values[order]], [name, *"abcd"])
    expected = read(wide(values, "abcd"), **options).rewards
    assert np.array_equal(read(text, **options).rewards, expected)
    unsorted = read(text, time_column="none", **options)
    assert np.array_equal(unsorted.rewards, expected[order])


NUMBERED = ["ch11", "ch12", "ch13", "ch14"]
UNEVEN = np.random.default_rng(2).uniform(0.5, 2, 40).cumsum().round(3)
SHUFFLE = np.random.default_rng(3).permutation(40)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "name, times, channels",
    [
        ("n", np.arange(40) / 100, NUMBERED),
        ("n", UNEVEN, NUMBERED),
        ("id", UNEVEN, NUMBERED),
        ("n", np.arange(40) - 2, "abcd"),
        ("seconds", UNEVEN, "abcd"),
    ],
)
def test_an_unusual_index_on_the_channels_scale_is_an_index(name, times, channels, scale):
    values, options = SCALES[scale]
    expected = read(wide(values, channels), **options).rewards
    newest_first = wide(np.c_[times, values][::-1], [name, *channels])
    assert np.array_equal(read(newest_first, **options).rewards, expected)
    unsorted = read(newest_first, time_column="none", **options)
    assert np.array_equal(unsorted.rewards, expected[::-1])


def test_shuffled_times_on_the_scale_of_numbered_channels_are_sorted_with_a_warning():
    values, options = SCALES["percent"]
    text = wide(np.c_[UNEVEN, values][SHUFFLE], ["t", *NUMBERED])
    with pytest.warns(UserWarning, match="Took column 1 .'t'. for a time"):
        assert np.allclose(read(text, **options).rewards, RATIOS)
    assert np.allclose(read(text, time_column="t", **options).rewards, RATIOS)


@pytest.mark.parametrize(
    "first, others, high",
    [
        (np.r_[RATIOS[:39, 0], 1.02], RATIOS[:, 1:], 2),
        (9000 * RATIOS[:, 0], 9 * RATIOS[:, 1:], 9000),
    ],
    ids=["one slip", "loud"],
)
def test_a_channel_above_the_others_is_not_dropped_in_silence(first, others, high):
    first = first + np.arange(40) / 1e4  # no two are equal, as times would not be
    values = np.c_[first, others]
    text = wide(values, "Tbcd")
    options = {"range": (0, high), "better": "higher"}
    with pytest.warns(UserWarning, match="if it is a channel, add time_column='none'"):
        read(text, **options)
    assert np.allclose(read(text, time_column="none", **options).rewards, values / high)


def test_keep_order_overrules_sort_with_a_warning():
    with pytest.warns(UserWarning, match="keep_order=True overrules sort=True"):
        table = read("time,a,b\n2,1,0\n1,0,1\n", keep_order=True, sort=True)
    assert table.rewards.tolist() == [[1, 0], [0, 1]]


def test_channels_named_like_other_roles():
    assert np.array_equal(read(wide(RATIOS, ["DE", "CH", "NO", "To"])).rewards, RATIOS)
    bits = wide(RATIOS[:, :3].round(), ["DE", "CH", "FR"])
    assert "channel_column='none'" in refusal(bits)
    with pytest.warns(UserWarning, match="Left out column 4 .'Note'. as remarks"):
        read(wide(RATIOS, [*"abc", "Note"]))
    with pytest.warns(UserWarning, match="Took column 1 .'N'. for a time or an index"):
        read(wide(np.c_[np.zeros(40), RATIOS], "Nabcd"))


def test_an_option_beats_a_name():
    text = "band,a,b\n2,0.5,1\n1,0,0.25\n"
    assert read(text, time_column="band").rewards.tolist() == [[0, 0.25], [0.5, 1]]
    assert "both name column 1" in refusal(text, time_column=1, channel_column=1)
    fading = np.c_[np.linspace(1, 0, 40), RATIOS]
    with pytest.warns(UserWarning, match="Read column 1 .'T'. as a channel"):
        assert np.allclose(read(wide(fading, "Tabcd"), time_column="none").rewards, fading)


TOTALS = (100 * RATIOS).round().cumsum(axis=0)


@pytest.mark.parametrize(
    "totals, trend",
    [
        (TOTALS, "only rises"),
        (TOTALS % 1500, "only rises"),
        (TOTALS * [1, 0, 1, 1], "only rises"),
        (TOTALS[::-1], "only falls"),
    ],
    ids=["plain", "wrapping", "one idle", "counting down"],
)
def test_running_totals_are_called_so(totals, trend):
    rows = [f"{t},{j},{total}\n" for (t, j), total in np.ndenumerate(totals)]
    records = "time,channel,busy_ms\n" + "".join(rows)
    numbered = wide(totals, ["ch1", "ch2", "ch3", "ch4"])
    for text in records, numbered, wide(totals, "abcd"):
        assert f"every channel {trend}" in refusal(text)
    with pytest.warns(UserWarning, match=f"every channel {trend}"):
        table = read(records, range=(0, 4000), better="higher")
    assert np.allclose(table.rewards, totals / 4000)


def test_one_rising_channel_is_no_total():
    levels = 100 * RATIOS
    levels[:, 2].sort()
    assert np.allclose(read(wide(levels, "abcd"), **PERCENT).rewards, levels / 100)


def test_a_scan_grouped_by_channel():
    rows = [(j, value) for (j, _), value in np.ndenumerate(RATIOS.T)]
    assert re.search("one after another.*time_column='none'", refusal(long(rows)))
    assert np.array_equal(read(long(rows), time_column="none").rewards, RATIOS)
    assert "'none'" not in refusal(long(rows[1:]))
    assert "not scans" in refusal(long(rows), shuffled=True)


@pytest.mark.filterwarnings("ignore:Filled")
def test_shuffled_scans_with_a_row_lost():
    rng = np.random.default_rng(0)
    cells = [(t, j) for t in range(40) for j in rng.permutation(4)]
    # The lost channel does not open the next scan, or its round could not be known.
    lost = next(cell for cell in cells[80:84] if cell[1] != cells[84][1])
    cells.remove(lost)
    expected = RATIOS.copy()
    expected[lost] = 0
    text = long([(j, RATIOS[t, j]) for t, j in cells])
    for time_column in None, "none":
        message = refusal(text, time_column=time_column, missing=0)
        assert "shuffled=True" in message and "'none'" not in message
    assert np.array_equal(read(text, shuffled=True, missing=0).rewards, expected)
    rows = [(j, f"{RATIOS[t, j]},{t}") for t, j in cells]
    numbered = long(rows, "timestamp,channel,pdr,lap")
    assert np.array_equal(read(numbered, time_column="lap", missing=0).rewards, expected)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("t,src,dst,channel,pdr\n1,0,1,,1\n2,0,1,,1\n", "no row names one channel"),
        ("time,a,b\n,0,1\n,1,0\n", "column 1 ('time') has no time in any row"),
        ("time,a,b\nnoon,0,1\ndusk,1,0\n", "every row is at fault"),
        ("t,channel,state\n1,a,up\n1,b,down\n", "column 3 ('state') has no number in any"),
        ("t,channel,x,y\n1,a,up,on\n1,b,up,off\n", "this long table has no column of num"),
        ("t,channel,pdr\n1,a,\n1,b,\n", "it has no values"),
        ("a,b,c\n0.5,,1\n0.5,,0\n", "1 channel(s) have no value in any round"),
        ("a,b\n65,222\n7,126\n", "its values run from 7 to 222"),
    ],
)
def test_a_fault_of_the_whole_file_is_not_blamed_on_a_line(text, cause):
    assert refusal(text).startswith(f"input: {cause}")


@pytest.mark.parametrize("first", ["inf,11", "oops,11", "1,n/a"])
def test_one_bad_time_or_channel_is_blamed_on_its_line(first):
    text = f"time,channel,pdr\n{first},1\n1,12,0\n2,11,1\n2,12,0\n"
    assert refusal(text).startswith("input: line 2, column")


def test_only_columns_of_numbers_are_offered_as_values():
    text = "t,channel,status,rssi,blank,snr\n1,a,CRC_OK,-90,,4\n1,b,CRC_OK,-95,,n/a\n"
    assert re.findall(r"for '(\w+)'", refusal(text)) == ["rssi", "snr"]
