"""Split a text at whitespace and give each distinct chunk an id, with no Python object for each."""

import numpy as np
from numpy.typing import NDArray

from mdlstudy._runtime.arrays import CountArray
from mdlstudy._runtime.jit import kernel
from mdlstudy._runtime.progress import poll_interrupt

ByteArray = NDArray[np.uint8]

_TABLE_FULL = -1
_INITIAL_SLOTS = 1 << 18  # enough for a few million words, and small enough to stay in cache
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_NEWLINE = ord("\n")
_SPACE = ord(" ")


def intern_chunks(text: str) -> tuple[CountArray, str]:
    """Return the id of each whitespace-separated chunk, and the distinct chunks, one to a line."""
    text_bytes = np.frombuffer(f"{text} ".encode(errors="replace"), np.uint8)
    chunk_ids = np.empty(len(text_bytes) // 2, np.uint32)
    lines = np.empty(len(text_bytes), np.uint8)
    slot_count = _INITIAL_SLOTS
    while True:
        hash_table = np.zeros(slot_count, np.uint32)
        line_offsets = np.zeros(slot_count // 2, np.uint32)
        chunk_count, length = _scan_chunks(text_bytes, hash_table, line_offsets, chunk_ids, lines)
        if chunk_count != _TABLE_FULL:
            return chunk_ids[:chunk_count], lines[:length].tobytes().decode()
        slot_count *= 8


@kernel
def _scan_chunks(
    text_bytes: ByteArray,
    hash_table: CountArray,
    line_offsets: CountArray,
    chunk_ids: CountArray,
    lines: ByteArray,
) -> tuple[int, int]:
    """Fill `chunk_ids` and `lines` and return their lengths, unless `hash_table` is too small.

    A slot of `hash_table` holds a chunk's id plus one; `line_offsets` has its offset in `lines`.
    """
    chunk_count = distinct_count = chunk_start = 0
    digest = np.uint64(0)
    slot_mask = len(hash_table) - 1
    for index in range(len(text_bytes)):
        if text_bytes[index] > _SPACE:
            digest = (digest ^ text_bytes[index]) * _HASH_MULTIPLIER
            continue
        poll_interrupt(chunk_count)
        if index > chunk_start:
            chunk = text_bytes[chunk_start:index]
            slot = np.int64(digest >> np.uint64(32)) & slot_mask
            while hash_table[slot]:
                if _matches_line(chunk, lines, line_offsets[hash_table[slot] - 1]):
                    break
                slot = (slot + 1) & slot_mask
            if not hash_table[slot]:
                if distinct_count + 1 == len(line_offsets):
                    return _TABLE_FULL, 0
                line_end = _write_line(chunk, lines, line_offsets[distinct_count])
                distinct_count += 1
                line_offsets[distinct_count] = line_end
                hash_table[slot] = distinct_count
            chunk_ids[chunk_count] = hash_table[slot] - 1
            chunk_count += 1
        chunk_start = index + 1
        digest = np.uint64(0)
    return chunk_count, int(line_offsets[distinct_count])


@kernel
def _matches_line(chunk: ByteArray, lines: ByteArray, line_offset: int) -> bool:
    for index in range(len(chunk)):
        if chunk[index] != lines[line_offset + index]:
            return False
    return lines[line_offset + len(chunk)] == _NEWLINE


@kernel
def _write_line(chunk: ByteArray, lines: ByteArray, line_offset: int) -> int:
    for index in range(len(chunk)):
        lines[line_offset + index] = chunk[index]
    lines[line_offset + len(chunk)] = _NEWLINE
    return line_offset + len(chunk) + 1
