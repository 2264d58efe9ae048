"""Speed for voices that have no control of their own. The pitch stays."""

import contextlib
import math

import av
import av.filter
import numpy as np

from antiphon.audio import Audio, join


def at_speed(audio: Audio, speed: float) -> Audio:
    if speed == 1 or not audio.seconds:
        return audio
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=audio.rate, format="flt", layout="mono")
    # FFmpeg's filter goes down to a half, so two share anything slower.
    tempos = [speed] if speed >= 0.5 else [math.sqrt(speed)] * 2
    graph.link_nodes(source, *(graph.add("atempo", str(tempo)) for tempo in tempos), graph.add("abuffersink"))
    graph.configure()
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio.samples, np.float32)[None], "flt", "mono")
    frame.sample_rate = audio.rate
    graph.push(frame)
    graph.push(None)
    chunks = []
    with contextlib.suppress(av.EOFError):
        while True:
            chunks.append(graph.pull().to_ndarray()[0])
    return Audio(join(chunks), audio.rate)
