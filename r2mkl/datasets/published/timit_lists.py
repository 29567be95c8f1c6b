"""TIMIT's standard speaker lists, its 61 phones, and their folding to 39 (Lee and Hon 1989)."""

N_TRAINING_SPEAKERS = 462

_CORE_TEST = """
    fdhc0 felc0 fjlm0 fmgd0 fmld0 fnlp0 fpas0 fpkt0 mbpm0 mcmj0 mdab0 mgrt0
    mjdh0 mjln0 mjmp0 mklt0 mlll0 mlnt0 mnjm0 mpam0 mtas1 mtls0 mwbt0 mwew0
"""
_DEVELOPMENT = """
    fadg0 faks0 fcal1 fcmh0 fdac1 fdms0 fdrw0 fedw0 fgjd0 fjem0
    fjmg0 fjsj0 fkms0 fmah0 fmml0 fnmr0 frew0 fsem0 majc0 mbdg0
    mbns0 mbwm0 mcsh0 mdlf0 mdls0 mdvc0 mers0 mgjf0 mglb0 mgwt0
    mjar0 mjfc0 mjsw0 mmdb1 mmdm2 mmjr0 mmwh0 mpdf0 mrcs0 mreb0
    mrjm4 mrjr0 mroa0 mrtk0 mrws1 mtaa0 mtdt0 mteb0 mthc0 mwjg0
"""
_KEPT = """
    aa ae ah aw ay b ch d dh dx eh er ey f g hh ih iy jh
    k l m n ng ow oy p r s sh t th uh uw v w y z
"""
_MERGED = {
    "aa": "ao",
    "ah": "ax ax-h",
    "er": "axr",
    "hh": "hv",
    "ih": "ix",
    "l": "el",
    "m": "em",
    "n": "en nx",
    "ng": "eng",
    "sh": "zh",
    "sil": "bcl dcl epi gcl h# kcl pau pcl tcl",
    "uw": "ux",
}

CORE_TEST_SPEAKERS = tuple(_CORE_TEST.split())
DEVELOPMENT_SPEAKERS = tuple(_DEVELOPMENT.split())
PHONE39: dict[str, str | None] = {
    **{phone: phone for phone in _KEPT.split()},
    **{phone: folded for folded, phones in _MERGED.items() for phone in phones.split()},
    "q": None,
}
