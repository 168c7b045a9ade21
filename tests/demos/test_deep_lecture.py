"""What the lessons on convolution, recurrent networks and attention claim."""

import numpy as np
from pytest import approx

import chalkgrad as cg
from chalkgrad.nn.printed_digits import FONTS


def test_the_kernel_finds_upright_edges_and_its_transpose_level_ones(demo):
    s = demo("convolution")["conv-edges"]
    right_minus_left = s.X.data[:, 2:] - s.X.data[:, :-2]
    rows = right_minus_left[:-2] + 2 * right_minus_left[1:-1] + right_minus_left[2:]
    assert s.Y.data == approx(rows)
    upright, level = (edge.data for edge in s.edges.values())
    middle = s.five.shape[1] // 2
    above_the_bar = np.argmax(s.five.data[:, middle] == 1) - 1
    assert level[above_the_bar - 1, middle - 1] > 3
    assert upright[above_the_bar - 1, middle - 1] == approx(0, abs=0.1)


def test_padding_keeps_the_size_and_stride_and_pooling_halve_it(demo):
    s = demo("convolution")["conv-pooling"]
    assert s.padded.shape == s.X.shape
    assert s.strided.data == approx(s.padded.data[::2, ::2])
    assert s.P.data == approx(s.A.data.reshape(2, 2, 2, 2).max(axis=(1, 3)))


def test_the_cnn_beats_a_larger_dense_network_on_a_new_font(demo):
    s = demo("convolution")["conv-training"]
    assert s.test_font not in FONTS
    cnn, dense = (sum(p.numel() for p in model.parameters()) for model in (s.cnn, s.dense))
    assert 5 * cnn < dense
    assert s.accuracy["CNN"] > 0.9
    assert 0.6 < s.accuracy["dense network"] < s.accuracy["CNN"] - 0.05


def test_several_learned_kernels_are_edge_detectors(demo):
    kernels = demo("convolution")["conv-filters"].cnn[0].weight.data.reshape(8, 25)
    centred = kernels - kernels.mean(axis=1, keepdims=True)
    ramps = np.mgrid[-2:3, -2:3].reshape(2, 25) / np.sqrt(50)
    explained = ((centred @ ramps.T) ** 2).sum(axis=1) / (centred**2).sum(axis=1)
    assert (explained > 0.3).sum() >= 3  # Of a random kernel, the two ramps explain 2/24.


def test_most_mistakes_are_the_dotted_zero(demo):
    s = demo("convolution")["conv-mistakes"]
    counts = s.confusion.data
    mistakes = counts.sum(axis=1) - counts.diagonal()
    assert counts.trace() / len(s.y_test) == approx(s.accuracy["CNN"])
    assert mistakes[0] > mistakes[1:].sum()

    def is_dotted(font):
        zero = cg.datasets.glyph(0, font).numpy()
        row, column = ((ink.min() + ink.max()) // 2 for ink in zero.nonzero())
        return zero[row, column] > 0

    assert is_dotted(s.test_font)
    assert not any(map(is_dotted, FONTS))


def test_the_steps_shares_add_up_to_the_shared_weights_gradient(demo):
    steps = demo("recurrent")
    s = steps["rnn-shares"]
    *shares, total, backward, finite_difference = s.rows.values()
    assert [total, backward, finite_difference] == approx([sum(shares)] * 3)
    stepper = steps["rnn-backward"].outcome.figure
    stepped = [x.contribution for x in stepper if x.phase == "backward" and x.node is s.w]
    assert stepped == approx(shares[::-1])


def kept(step):
    """For each curve, the gradient at the first time step over that at the last."""
    return [sizes[0] / sizes[-1] for sizes in step.outcome.figure.sizes.values()]


def test_the_gradient_fades_or_explodes_unless_a_gate_passes_it(demo):
    steps = demo("recurrent")
    small, medium, large = kept(steps["rnn-fading"])
    assert small < 0.5**39 < medium < 1 and large > 1e4
    plain, half_open, nearly_open = kept(steps["rnn-gate"])
    assert max(plain, half_open) < 1e-5 and 0.05 < nearly_open < 1


def test_the_answer_is_the_marked_sign(demo):
    s = demo("recurrent")["rnn-task"]
    signs, marks = s.X_test.data.transpose(2, 0, 1)
    assert len(signs) == 40 and (marks[:10].sum(axis=0) == 1).all() and not marks[10:].any()
    assert (signs * marks).sum(axis=0) == approx(2 * s.y_test.data - 1)


def test_only_the_gru_whose_gate_starts_near_1_remembers(demo):
    s = demo("recurrent")["rnn-memory"]
    assert max(s.accuracy["plain"], s.accuracy["GRU, bias 0"]) < 0.65
    is_right = (s.beliefs["GRU, bias 3"] > 0.5) == s.y_test.data
    assert is_right[20:].mean(axis=1).min() > 0.95


def test_one_head_by_hand_is_the_built_in_layer(demo):
    s = demo("attention")["attention-output"]
    assert s.Y.data == approx(s.built_in.data)
    assert s.A.data.sum(axis=1) == approx(1)
    assert not np.triu(s.A.data, 1).any()
    assert s.Y.data[0] == approx(s.V.data[0])


def test_scaling_keeps_the_softmax_from_saturating(demo):
    s = demo("attention")["attention-scaling"]
    assert s.wide.data.std() == approx(16, rel=0.3)
    assert s.sharp.data.max(axis=1).mean() > 0.85
    assert s.soft.data.max(axis=1).mean() < 0.6


def test_the_transformer_learns_the_plan_and_writes_new_stories(demo):
    s = demo("attention")["attention-writing"]
    assert 2 * len(set(s.seen)) == len(set(s.stories))
    assert s.history.loss[-1] == approx(s.ideal, abs=0.03)
    new = [story for story in s.written if story in set(s.stories) - set(s.seen)]
    assert s.counts["new"] == len(new) >= 20
    assert s.counts["wrong"] <= 12


def test_a_head_looks_back_at_each_repeated_word(demo):
    s = demo("attention")["attention-learned"]
    repeats = [t for t, word in enumerate(s.story) if word in s.story[:t]]
    assert len(repeats) == len(s.outcome.figure) == 3
    for t in repeats:
        assert s.weights.data[:, t - 1, s.story.index(s.story[t])].max() > 0.5
