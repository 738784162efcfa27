import numpy as np
import pytest

from threshnet.runtime import bits

SIZES = [1, 7, 8, 9, 63, 64, 65, 200]


def random_states(size):
    rng = np.random.default_rng(size)
    return (rng.random((20, size)) < 0.5)[rng.integers(20, size=50)]


def texts(states):
    return ["".join("01"[int(on)] for on in state) for state in states]


@pytest.mark.parametrize("size", SIZES)
def test_both_layouts_hold_the_same_states(size):
    states = random_states(size)
    packed, words = bits.pack(states), bits.to_words(states)
    assert np.array_equal(bits.unpack(packed, size), states)
    assert np.array_equal(bits.from_words(words, size), states)
    assert np.array_equal(bits.packed_to_words(packed), words)
    assert np.array_equal(bits.words_to_packed(words, size), packed)
    for text, row, state in zip(texts(states), words.tolist(), states, strict=True):
        number = sum(word << 64 * k for k, word in enumerate(row))
        assert number == int(text[::-1], 2)
        assert np.array_equal(bits.from_integer(number, size), state)


@pytest.mark.parametrize("size", SIZES)
def test_states_sort_and_match_as_their_text(size):
    states = random_states(size)
    text = texts(states)
    assert texts(states[bits.text_order(bits.to_words(states))]) == sorted(text)
    assert texts(states[np.argsort(bits.sort_keys(bits.pack(states)))]) == sorted(text)
    assert bits.first_equal_rows(states).tolist() == [text.index(row) for row in text]


def test_numbers_have_node_zero_in_their_lowest_bit():
    assert texts(bits.from_numbers(np.array([1, 6]), 4)) == ["1000", "0110"]
    assert bits.from_numbers(np.arange(1), 0).shape == (1, 0)


def test_an_empty_batch_keeps_its_width():
    words = bits.to_words(np.empty((0, 70), bool))
    assert words.shape == (0, 2)
    assert bits.from_words(words, 70).shape == (0, 70)
