"""The Chow-Liu learner."""

from mdlstudy.learners.builtin import chow_liu


def test_the_blocks_list_every_pair_once():
    variable_count = 300
    expected = [(child, ()) for child in range(variable_count)]
    expected += [(child, (parent,)) for child in range(variable_count) for parent in range(child)]
    starts = range(0, len(expected), chow_liu._BLOCK_SIZE)
    assert len(starts) > 1
    blocks = [chow_liu._list_family_block(variable_count, start) for start in starts]
    assert [family for block in blocks for family in block] == expected
