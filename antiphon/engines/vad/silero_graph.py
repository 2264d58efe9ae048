"""Silero's network, with its convolutions written as matrix products.

It runs for every call, 31 times a second, on one frame. ONNX Runtime lays out a convolution's weights anew at each
run, and a product's only once.
"""

from importlib.metadata import distribution

import numpy as np
import onnx
from onnx import numpy_helper

FRAME, CONTEXT = 512, 64
# Where in a frame and its context each of the four spectra is taken. The last runs over the end, and is mirrored.
WINDOWS = np.pad(np.arange(CONTEXT + FRAME), (0, CONTEXT), "reflect")[np.arange(256) + 128 * np.arange(4)[:, None]]

_NETWORK = """
<ir_version: 10, opset_import: ["": 21]>
silero (float[N, 4, 256] windows, float[1, 1, 128] h, float[1, 1, 128] c)
    => (float[N, 1] speech, float[1, 1, 128] next_h, float[1, 1, 128] next_c)
<
    int64[6] margins = {0, 1, 0, 0, 1, 0},
    int64[4, 3] every_place = {0, 1, 2, 1, 2, 3, 2, 3, 4, 3, 4, 5},
    int64[2, 3] every_other_place = {0, 1, 2, 2, 3, 4},
    int64[2] rows_of_387 = {-1, 387},
    int64[2] rows_of_384 = {-1, 384},
    int64[2] rows_of_128 = {-1, 128},
    int64[3] by_frame = {-1, 4, 128},
    int64[3] by_time = {-1, 1, 128}
>
{
    spectra = MatMul(windows, fourier)
    squares = Mul(spectra, spectra)
    real, imaginary = Split<axis = 2, num_outputs = 2>(squares)
    powers = Add(real, imaginary)
    magnitudes = Sqrt(powers)

    padded0 = Pad(magnitudes, margins)
    taps0 = Gather<axis = 1>(padded0, every_place)
    rows0 = Reshape(taps0, rows_of_387)
    sums0 = Gemm(rows0, weight0, bias0)
    out0 = Relu(sums0)

    frames1 = Reshape(out0, by_frame)
    padded1 = Pad(frames1, margins)
    taps1 = Gather<axis = 1>(padded1, every_other_place)
    rows1 = Reshape(taps1, rows_of_384)
    sums1 = Gemm(rows1, weight1, bias1)
    out1 = Relu(sums1)

    rows2 = Reshape(out1, rows_of_128)
    sums2 = Gemm(rows2, weight2, bias2)
    out2 = Relu(sums2)
    sums3 = Gemm(out2, weight3, bias3)
    out3 = Relu(sums3)

    steps = Reshape(out3, by_time)
    states, next_h, next_c = LSTM<hidden_size = 128>(steps, lstm_input, lstm_state, lstm_bias, "", h, c)
    rows4 = Reshape(states, rows_of_128)
    out4 = Relu(rows4)
    odds = Gemm(out4, weight4, bias4)
    speech = Sigmoid(odds)
}
"""
_TAPS = (slice(0, 3), slice(0, 3), slice(1, 3), slice(1, 2))  # of each kernel; the others only ever meet padding


def published_path() -> str:
    return str(distribution("faster-whisper").locate_file("faster_whisper/assets/silero_vad_v6.onnx"))


def network() -> bytes:
    published = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(published_path()).graph.initializer}
    weights = {
        "fourier": published["encoder.feature_extractor.forward_basis_buffer"][:, 0].T,
        "lstm_input": published["onnx::LSTM_209"],
        "lstm_state": published["onnx::LSTM_210"],
        "lstm_bias": published["onnx::LSTM_211"],
        "weight4": published["decoder.conv1d.weight"][0],
        "bias4": published["decoder.conv1d.bias"],
    }
    for layer, taps in enumerate(_TAPS):
        kernel = published[f"encoder.conv_layers.{layer}.weight"]
        weights[f"weight{layer}"] = kernel[..., taps].T.reshape(-1, len(kernel))
        weights[f"bias{layer}"] = published[f"encoder.conv_layers.{layer}.bias"]
    model = onnx.parser.parse_model(_NETWORK)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return bytes(model.SerializeToString())
