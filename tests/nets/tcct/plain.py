"""The network as its papers write it: slow, obvious and in float64, on the weights of a real one."""

import math

import torch
from torch.nn import functional

from tccast.nets.tcct.attention import inference_sample


def dense(layer, x):
    return x @ layer.weight.double().T + layer.bias.double()


def convolve(weight, x, left, right, dilation=1):
    """`weight` is [outputs, 3 * inputs], tap by tap."""
    kernel = weight.double().unflatten(1, (3, -1)).transpose(1, 2)
    return functional.conv1d(functional.pad(x.mT, (left, right)), kernel, dilation=dilation).mT


def normalise(layer, x):
    standard = (x - x.mean(-1, keepdim=True)) / (x.var(-1, correction=0, keepdim=True) + 1e-5).sqrt()
    return standard * layer.weight.double() + layer.bias.double()


def logsparse_sees(distance, steps):
    return 0 <= distance <= math.ceil(math.log2(steps)) or (distance > 0 and math.log2(distance).is_integer())


def attention_weights(kind, q, k, masked, factor=5):
    """[queries, keys] of one head."""
    scores, steps = q @ k.T / math.sqrt(q.shape[1]), len(k)
    allowed = torch.ones_like(scores, dtype=torch.bool)
    if kind == "logsparse":
        allowed = torch.tensor([[logsparse_sees(i - j, steps) for j in range(steps)] for i in range(steps)])
    elif masked:
        allowed = allowed.tril()
    if kind == "probsparse":
        count = min(steps, max(1, factor * math.ceil(math.log(steps))))
        sampled = scores[:, inference_sample(steps, count, q.device)]
        lazy = (sampled.amax(1) - sampled.mean(1)).argsort(descending=True)[count:]
        scores = scores.index_fill(0, lazy, 0.0)  # equal scores give the mean of the values
    return scores.masked_fill(~allowed, -math.inf).softmax(1)


def multi_head(kind, q, k, v, heads, masked, factor=5):
    def window(q, k, v):
        parts = zip(q.chunk(heads, 1), k.chunk(heads, 1), v.chunk(heads, 1), strict=True)
        return torch.cat([attention_weights(kind, q, k, masked, factor) @ v for q, k, v in parts], 1)

    return torch.stack([window(*parts) for parts in zip(q, k, v, strict=True)])


def self_attention(a, block, x, masked):
    if not a.csp:
        return canonical(a, block, x, masked)
    first, second = x.chunk(2, 2)
    return torch.cat([dense(block.convolution, first), canonical(a, block.attention, second, masked)], 2)


def canonical(a, block, x, masked):
    if a.attention == "logsparse":
        q, k = (convolve(block.qkv[0].weight, x, 2, 0) + block.qkv[0].bias.double()).chunk(2, 2)
        v = dense(block.qkv[1], x)
    else:
        q, k, v = dense(block.qkv[0], x).chunk(3, 2)
    return dense(block.output, multi_head(a.attention, q, k, v, a.heads, masked, a.factor))


def feed_forward(block, x):
    hidden = functional.gelu(dense(block.feed_forward.widen, x))
    return normalise(block.after_feed_forward.norm, x + dense(block.feed_forward.narrow, hidden))


def distil(a, layer, index, x):
    dilation = 2**index if a.dilated else 1
    x = convolve(layer.convolution.weight, x, *((2 * dilation, 0) if a.dilated else (1, 1)), dilation)
    norm = layer.norm
    x = (x - norm.running_mean) / (norm.running_var.double() + 1e-5).sqrt() * norm.weight + norm.bias
    return functional.max_pool1d(functional.elu(x).mT, 3, stride=2, padding=1).mT


def encode(a, stack, x):
    outputs = []
    for index, block in enumerate(stack.blocks):
        if index and a.encoder != "plain":
            x = distil(a, stack.distilling[index - 1], index - 1, x)
        x = feed_forward(block, normalise(block.after_attention.norm, x + self_attention(a, block.attention, x, False)))
        outputs.append(x)
    if not a.passthrough or len(outputs) == 1:
        return x
    pieces = []
    for index, output in enumerate(outputs):
        count = 1 if a.encoder == "plain" else 2 ** (len(outputs) - 1 - index)
        pieces += functional.pad(output, (0, 0, count * x.shape[1] - output.shape[1], 0)).chunk(count, 1)
    return dense(stack.passthrough.transition, torch.cat(pieces, 2))


def embed(a, embedding, values, calendar):
    convolution, projection = embedding.project.weight.double().split([3 * a.inputs, a.features], 1)
    positions = [
        [(math.cos if i % 2 else math.sin)(step / 10_000 ** (i // 2 * 2 / a.width)) for i in range(a.width)]
        for step in range(values.shape[1])
    ]
    bias = embedding.project.bias.double()
    return convolve(convolution, values, 1, 1) + calendar @ projection.T + bias + torch.tensor(positions).double()


def forecast(network, inputs):
    a, values, calendar = network.architecture, inputs.values.double(), inputs.calendar.double()
    x = embed(a, network.encoder_embedding, values, calendar[:, : a.lookback])
    stacks = range(a.encoder_blocks if a.encoder == "full_distilling" else 1)
    encoded = [encode(a, network.encoder.stacks[i], x[:, -math.ceil(a.lookback / 2**i) :]) for i in stacks]
    memory = normalise(network.encoder.norm, torch.cat(encoded, 1))
    start = a.lookback - a.start_token
    placeholders = values.new_zeros(len(values), a.horizon, a.inputs)
    x = embed(a, network.decoder_embedding, torch.cat([values[:, start:], placeholders], 1), calendar[:, start:])
    for block in network.decoder:
        x = normalise(block.after_attention.norm, x + self_attention(a, block.attention, x, True))
        cross = block.cross_attention
        attended = multi_head("full", dense(cross.q, x), *dense(cross.kv, memory).chunk(2, 2), a.heads, False)
        x = feed_forward(block, normalise(block.after_cross.norm, x + dense(cross.output, attended)))
    return dense(network.projection, x)[:, -a.horizon :]
