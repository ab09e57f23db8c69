import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmem import InputError
from svmem.common.timecode import format_time, parse_time


@pytest.mark.parametrize("text", ["90", "90.0", "1:30", "01:30", "0:01:30", "90s", "1m30s", "1.5m", " 1 min 30 s "])
def test_ways_to_write_ninety_seconds(text):
    assert parse_time(text) == 90


@pytest.mark.parametrize("text", ["", "-5", "soon", "1:75", "1:75:00", "nan", "inf", "1,5", "1:2:3:4"])
def test_what_is_no_time(text):
    with pytest.raises(InputError, match="is not a time"):
        parse_time(text)


@given(st.integers(0, 10**10))
def test_a_label_reads_back(milliseconds):
    assert parse_time(format_time(milliseconds / 1000, 3)) == pytest.approx(milliseconds / 1000, abs=0.0011)
