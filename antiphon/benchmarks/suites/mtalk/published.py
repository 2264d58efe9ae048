"""The paper's figures."""

SOURCE = "MTalk-Bench, in its five-model version (Du, Huang and others)"


def _of_systems(*values: float) -> dict[str, float]:
    return dict(zip(("GPT-4o-realtime", "Qwen-Omni", "GLM4-Voice", "LLaMA-Omni", "Westlake-Omni"), values, strict=True))


def _of_judges(*values: float) -> dict[str, float]:
    return dict(zip(("GPT-4o", "Gemini-2.5-Flash", "Claude-3.7", "DeepSeek-R1", "DeepSeek-V3"), values, strict=True))


K = 32
PEOPLES_ELO = {
    "overall": _of_systems(1022.67, 1011.74, 1001.63, 989.21, 974.75),
    "semantic": _of_systems(1042.52, 1019.71, 1001.07, 980.90, 955.80),
    "paralinguistic": _of_systems(1011.35, 1009.97, 999.67, 992.74, 986.27),
    "ambient": _of_systems(1014.13, 1005.53, 1004.16, 994.00, 982.19),
}
JUDGES_ELO = {"semantic": _of_systems(1163.15, 1028.71, 1074.90, 929.85, 803.39)}
ABSOLUTE = {
    "paralinguistic": _of_systems(4.64, 6.00, 4.86, 4.54, 2.17),
    "ambient": _of_systems(4.00, 4.33, 4.25, 4.64, 1.11),
}
BIAS = {"Position": _of_judges(-4.9, 9.2, 7.8, -2.1, -2.2), "Length": _of_judges(15.8, 9.0, 8.6, 16.9, 17.3)}
