"""The algorithm in plain NumPy and float64, one pair at a time. Every kernel is held to this."""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np

from w2v.base.job import (
    LOAD_UNIT,
    NODE_TABLE,
    OPTIMIZERS,
    OUTPUT_TABLE,
    REPEAT_SPAN,
    SCORE_LIMIT,
    TAG_TABLE,
    TILE,
)
from w2v.base.random_streams import LCG_INCREMENT, LCG_MULTIPLIER, MASK, substream


class Stream:
    """word2vec's LCG. Its low bits are weak, so a draw is the upper 32."""

    def __init__(self, key, index):
        self.state = substream(int(key), int(index))

    def draw(self):
        self.state = (self.state * LCG_MULTIPLIER + LCG_INCREMENT) & MASK
        return self.state >> 32

    def below(self, bound):
        return self.draw() * bound >> 32

    def radius(self, objective):
        window = objective.window
        return 1 + self.below(window.radius) if window.shrink and window.radius else window.radius

    def noise_word(self, noise):
        column = self.below(len(noise))
        threshold, alias = noise[column]
        return column if self.draw() <= threshold else int(alias)


class Output(NamedTuple):
    row: int
    label: int
    weight: float = 1.0
    load: int = LOAD_UNIT


def subsample(job, tokens, chunk, key):
    """The kept words, and the sentence of each."""
    words, sentences = [], []
    for start, stop, sentence in zip(*(field.tolist() for field in chunk), strict=True):
        for position in range(start, stop):
            token = int(tokens[position])
            sentence += position > start and token >> 31
            word = job.words[token & 0x7FFFFFFF]
            if word >= 0 and Stream(key, position).draw() <= job.sampling.keep[word]:
                words.append(int(word))
                sentences.append(sentence)
    return words, sentences


def path_outputs(model, word):
    """The word's Huffman nodes, with label = 1 - code."""
    outputs = []
    step = model.sampling.leaf_steps[word] if model.objective.hs else -1
    while step >= 0:
        outputs.append(Output(model.first_row(NODE_TABLE) + step // 2, 1 - step % 2))
        step = model.sampling.node_steps[step // 2]
    return outputs


def window_outputs(model, target, negatives, weight=1.0, noise_load=0):
    first = model.first_row(OUTPUT_TABLE)
    outputs = [Output(first + target, 1)] if model.objective.negative else []
    outputs += [Output(first + word, 0, weight, noise_load) for word in negatives if word != target]
    return outputs + path_outputs(model, target)


def logistic_step(score, label, is_node):
    """(label - sigmoid, loss), with word2vec's rules past ±6. The loss is never cut off."""
    loss = np.logaddexp(0, -score if label else score)
    if abs(score) >= SCORE_LIMIT:
        return (0 if is_node else label - (score > 0)), loss
    return label - 1 / (1 + np.exp(-score)), loss


class Round:
    """Sums of gradients over windows that all read the same weights."""

    def __init__(self, objective, first_node, weights):
        self.objective, self.first_node = objective, first_node
        self.weights = weights.astype(np.float64)
        self.sums = np.zeros_like(self.weights)  # of minus the loss's gradient, without alpha
        self.loads = np.zeros(len(weights))  # in pairs
        self.loss = self.predictions = 0.0

    def predict(self, hidden, outputs, rate):
        error = np.zeros_like(hidden)
        for row, label, weight, _ in outputs:
            step, loss = logistic_step(hidden @ self.weights[row], label, row >= self.first_node)
            error += rate * weight * step * self.weights[row]
            self.sums[row] += rate * weight * step * hidden
            self.loss += rate * weight * loss
        self.predictions += rate
        return error

    def add_window(self, inputs, outputs, rate=1.0):
        """`inputs` is a list of (row, weight); CBOW's weights are all 1."""
        rows = [row for row, _ in inputs]
        if not self.objective.cbow:
            for row, weight in inputs:
                self.sums[row] += self.predict(self.weights[row], outputs, rate * weight)
        elif rows:
            mean = self.objective.mean
            hidden = self.weights[rows].sum(0) / (len(rows) if mean else 1)
            error = self.predict(hidden, outputs, rate)
            np.add.at(self.sums, rows, error / (1 if mean else len(rows)))

    def add_loads(self, inputs, outputs, input_repeats=None, target_repeats=1):
        for row, weight in inputs:
            self.loads[row] += weight * (input_repeats or {}).get(row, 1)
        hidden_count = bool(inputs) if self.objective.cbow else sum(weight for _, weight in inputs)
        for output in outputs:
            self.loads[output.row] += hidden_count * target_repeats * output.load / LOAD_UNIT


def neighbourhood(window, position, radius, length):
    first, last = position - min(radius, window.before), position + min(radius, window.after)
    return range(max(first, 0), min(last + 1, length))


def window_inputs(job, words, sentences, position, radius, soft=False):
    inputs = []
    if job.objective.tags:
        document = sentences[position] & 0x7FFFFFFF
        tags = job.tags[job.tag_offsets[document] : job.tag_offsets[document + 1]]
        inputs += [(job.first_row(TAG_TABLE) + int(tag), 1.0) for tag in tags]
    for other in neighbourhood(job.objective.window, position, radius, len(words)):
        if other != position and sentences[other] == sentences[position]:
            weight = (radius + 1 - abs(other - position)) / radius if soft else 1.0
            inputs.append((words[other], weight))
    return inputs


def add_single_window(job, current, words, sentences, position, key):
    if position < len(words):
        stream = Stream(key, position)
        inputs = window_inputs(job, words, sentences, position, stream.radius(job.objective))
        negatives = [stream.noise_word(job.sampling.noise) for _ in range(job.objective.negative)]
        outputs = window_outputs(job, words[position], negatives, 1.0, job.noise_load)
        current.add_window(inputs, outputs)
        current.add_loads(inputs, outputs)


def add_tile(job, current, words, sentences, tile, key):
    """As single windows, but they share their negatives, and a word that repeats in the tile
    counts its load once for each repeat: those updates all push the same way."""
    objective, shared = job.objective, job.shared_negatives
    first = tile * TILE
    inputs = {}
    for position in range(first, min(first + TILE, len(words))):
        radius = (
            objective.window.radius if objective.soft else Stream(key, position).radius(objective)
        )
        if found := window_inputs(job, words, sentences, position, radius, objective.soft):
            inputs[position] = found
    noise_key = substream(key, -1)
    negatives = [
        Stream(noise_key, tile * shared + index).noise_word(job.sampling.noise)
        for index in range(shared)
    ]
    nearby = Counter(
        words[max(first - objective.window.before, 0) : first + TILE + objective.window.after]
    )
    thinning = max(TILE + objective.window.reach, REPEAT_SPAN)
    nearby = {word: -(-count * REPEAT_SPAN // thinning) for word, count in nearby.items()}
    targets = Counter(words[position] for position in inputs)
    for position, found in inputs.items():
        target, weight = words[position], objective.negative / max(shared, 1)
        outputs = window_outputs(job, target, negatives, weight, job.noise_load)
        current.add_window(found, outputs)
        current.add_loads(found, outputs, nearby, targets[target])


def apply_round(job, current, planes, full_alpha):
    """Update each touched, unlocked row once."""
    rule = list(OPTIMIZERS)[job.optimizer.rule]
    _, decay, epsilon = job.optimizer
    for row in np.flatnonzero((current.loads > 0) & ~job.locked):
        [table] = [table for table in job.tables if table.first_row <= row < table.stop_row]
        alpha = full_alpha * (1 if row >= table.first_new_row else job.settled_rate)
        gradient = -current.sums[row] / max(1, alpha * current.loads[row] * table.stiffness)
        weights, *state = planes[:, row]
        if rule == "sgd":
            step = alpha * gradient
            if not job.tiled:
                step /= max(1, np.linalg.norm(step) / job.longest_step)
        elif rule == "nesterov":
            velocity = decay * state[0] + alpha * gradient
            step = (1 + decay) * velocity - decay * state[0]
            state[0][:] = velocity
        else:
            kept, added = (1, 1) if rule == "adagrad" else (decay, 1 - decay)
            state[0][:] = kept * state[0] + added * gradient**2
            step = gradient / np.sqrt(state[0] + epsilon)
            if rule == "adadelta":
                step *= np.sqrt(state[1] + epsilon)
                state[1][:] = kept * state[1] + added * step**2
            step *= alpha
        weights -= step


def train(job, planes, words, sentences, rounds, first, stop):
    """Update `planes` in place; return the summed loss and the number of predictions."""
    add = add_tile if job.tiled else add_single_window
    loss = predictions = 0.0
    for index in range(first, stop):
        current = Round(job.objective, job.first_row(NODE_TABLE), planes[0])
        for slot in range(rounds.width):
            add(job, current, words, sentences, index + slot * rounds.length, rounds.key)
        apply_round(job, current, planes, rounds.alpha + index * rounds.alpha_step)
        loss, predictions = loss + current.loss, predictions + current.predictions
    return loss, predictions


def step_windows(objective, first_node, weights, locked, windows):
    """The weights after one undamped step on an explicit batch."""
    current = Round(objective, first_node, weights)
    for inputs, outputs, rate in zip(*windows, strict=True):
        current.add_window(
            [(row, 1.0) for row in inputs if row >= 0],
            [Output(code // 2, code % 2) for code in outputs if code >= 0],
            float(rate),
        )
    return current.weights + current.sums * ~locked[:, None]


def infer(model, weights, words, key, alphas):
    """One document's vector. `model` is a Job."""
    objective, sampling = model.objective, model.sampling
    if not len(words):
        return np.full(objective.dim, np.nan)
    key = sum(substream(key, index, int(word)) for index, word in enumerate(words)) & MASK
    start = [Stream(substream(key, 0), column).draw() for column in range(objective.dim)]
    vector = (np.array(start) / 2**32 - 0.5) / objective.dim
    frozen = Round(objective, model.first_row(NODE_TABLE), weights[:, : objective.dim])
    for epoch, alpha in enumerate(alphas):
        keep_key, window_key = substream(key, 2 * epoch + 1), substream(key, 2 * epoch + 2)
        kept = [w for i, w in enumerate(words) if Stream(keep_key, i).draw() <= sampling.keep[w]]
        kept = kept or list(words)  # or a short document might keep its random start
        for position, target in enumerate(kept):
            stream = Stream(window_key, position)
            hidden, count = vector, 1
            if objective.cbow:
                radius = stream.radius(objective)
                around = neighbourhood(objective.window, position, radius, len(kept))
                context = [kept[other] for other in around if other != position]
                count += len(context)
                hidden = (vector + frozen.weights[context].sum(0)) / (
                    count if objective.mean else 1
                )
            negatives = [stream.noise_word(sampling.noise) for _ in range(objective.negative)]
            error = frozen.predict(hidden, window_outputs(model, target, negatives), float(alpha))
            vector = vector + error / (1 if objective.mean else count)
    return vector


def exchange(job, composition, words, sentences, rounds, first, stop, moves):
    """A period in which tiles move each word by `moves`. Returns the words that it uses, their
    vectors as its tiles saw them, and the own and the shared rows afterwards."""
    window, unit = job.objective.window, TILE if job.tiled else 1
    loads = Counter()
    for slot, index in itertools.product(range(rounds.width), range(first, stop)):
        begin = (index + slot * rounds.length) * unit
        for target in range(begin, min(begin + unit, len(words))):
            for other in range(max(target - window.before, 0), target + window.after + 1):
                if other != target and other < len(words) and sentences[other] == sentences[target]:
                    far = (abs(other - target) - 1) / window.radius * window.shrink
                    loads[words[other]] += 1 - far

    offsets, members, own, shared, stiffness, _ = composition
    alpha = (rounds.alpha + first * rounds.alpha_step) * job.settled_rate
    used = {w: members[offsets[w] : offsets[w + 1]] for w in sorted(loads) if not job.locked[w]}
    seen, settling = [], np.zeros((len(shared), 2))
    for word, rows in used.items():
        seen.append((own[word] + shared[rows].sum(axis=0)) / (len(rows) + 1))
        settled = np.minimum(alpha * loads[word] * np.array(stiffness), 1)
        np.add.at(settling, rows, settled)

    own, shared = own.astype(np.float64), shared.astype(np.float64)
    drift = moves[list(used)].sum(axis=0)
    for word, rows in used.items():
        along = drift * (moves[word] @ drift) / (drift @ drift)
        parts = np.array([along, moves[word] - along])
        rate = job.settled_rate if word >= job.tables[0].first_new_row else 1
        own[word] += moves[word]
        for row in rows:
            damping = 1 / np.maximum(1, settling[row])
            shared[row] += rate * damping @ parts
            own[word] += (1 - rate) * moves[word]
    return list(used), np.array(seen), own, shared
