import pytest

from compare.timings import Timing, print_ratios, same_answer
from kindling_cli.errors import Failure


def test_answers_agree_across_spellings_and_row_order():
    assert same_answer([["A", 1, "25.522006"], ["B", 2, None]], [["B", "2", None], ["A", "1.0", "25.522005853257337"]])


@pytest.mark.parametrize(
    "other", [[["A", 1000001]], [["a", 1000000]], [["A", None]], [["A"]], [], [["A", 1000000]] * 2]
)
def test_other_answers_differ(other):
    assert not same_answer([["A", 1000000]], other)


def test_a_wrong_answer_fails_the_benchmark():
    with pytest.raises(Failure, match="q1"):
        print_ratios("TPC-H", "Peer", {"q1": Timing(1, [[1]])}, {"q1": Timing(2, [[2]])}, "1")
