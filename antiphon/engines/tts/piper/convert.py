"""Cuts a Piper voice into its three stages, so that the costly two can run on a part of a sentence."""

import shutil
from pathlib import Path

import onnx

from antiphon.errors import ModelError


def convert(source: Path, target: Path) -> None:
    shutil.copyfile(f"{source}.json", target / "config.json")
    model = onnx.load(source)
    nodes = {node.name: node for node in model.graph.node}
    if "sid" in [value.name for value in model.graph.input]:
        raise ModelError("voices with several speakers are not supported")
    try:
        durations, latent = nodes["/Ceil"].output[0], nodes["/dec/conv_pre/Conv"].input[0]
        prior, mask = nodes["/flow/flows.7/Slice"].input[0], nodes["/flow/flows.6/Mul"].input[1]
    except KeyError as error:
        raise ModelError(f"it is not laid out as a Piper voice: it has no node {error}") from error
    names = {durations: "durations", latent: "latent", prior: "prior", mask: "mask"}
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    for name in names.values():
        model.graph.value_info.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    extractor = onnx.utils.Extractor(model)
    stages = {
        "planner": (["input", "input_lengths", "scales"], ["durations", "prior"]),
        "flow": (["prior", "mask"], ["latent"]),
        "vocoder": (["latent"], ["output"]),
    }
    for stage, (inputs, outputs) in stages.items():
        onnx.save(extractor.extract_model(inputs, outputs), target / f"{stage}.onnx")
