"""The paper's sets and results."""

SETS = (
    *("caa-zh", "caa-en", "pd-proun", "pd-pause", "pd-stress"),
    *("nir-humor", "nir-sarca", "dat-zh", "dat-en", "arr-zh", "arr-en"),
)
PLAIN = "plain"  # the ablation's clips, which have the question alone
DISTRACTED = ("caa", "dat")
LABELS = {"pd": ("Option 1", "Option 2"), "nir": ("Yes", "No")}  # of the tasks that are scored by accuracy
SOURCE = "RSP-Bench (anonymous ACL submission), table 3, on its own unreleased data and with its own judges"
RESULTS = {
    "Kimi-Audio": (87.1, 70.6, 64.5, 66.5, 57.5, 63.6, 69.2, 62.8, 71.0, 47.0, 88.7),
    "Baichuan-Audio": (65.8, 51.4, 61.5, 65.0, 50.3, 53.1, 87.0, 82.0, 76.6, 43.9, 63.6),
    "Qwen2.5-Omni": (83.0, 66.6, 72.5, 65.3, 52.3, 53.8, 34.3, 72.0, 71.0, 40.6, 83.6),
    "Qwen2-Audio": (64.4, 52.0, 7.5, 6.5, 3.4, 54.5, 84.2, 84.4, 68.4, 34.9, 54.2),
}
AVERAGES = {"Kimi-Audio": 68.0, "Baichuan-Audio": 63.7, "Qwen2.5-Omni": 63.2, "Qwen2-Audio": 46.8}


def task_of(name: str) -> str:
    return name.partition("-")[0]


def published(name: str) -> dict[str, float]:
    return {system: row[SETS.index(name)] for system, row in RESULTS.items()}
