"""The built-in correspondence methods for curves. Each is imported on first use."""

BUILT_IN = {
    "arc-length": f"{__name__}.arc_length:arc_length",
    "guided-mdl": f"{__name__}.guided_mdl:guided_mdl",
    "sdi": f"{__name__}.sdi:sdi",
    "t-mdl": f"{__name__}.t_mdl:t_mdl",
    "e-mdl": f"{__name__}.descent:e_mdl",
    "e-mdl-cur": f"{__name__}.descent:e_mdl_cur",
    "euc": f"{__name__}.descent:euc",
    "determinant": f"{__name__}.descent:determinant",
    "mdl": f"{__name__}.descent:mdl",
}
ADAPTERS = {
    "fdasrsf": f"{__name__}.adapters.elastic:elastic",
    "ktch": f"{__name__}.adapters.sliding:sliding",
    "pycpd": f"{__name__}.adapters.drift:drift",
}
