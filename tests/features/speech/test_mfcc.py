import pickle

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.fft import dct
from threadpoolctl import threadpool_limits

from r2mkl import MFCC, Frames, InputError


def sound(n_samples, seed=0):
    """Noise whose loudness and colour drift."""
    noise = np.random.default_rng(seed).normal(size=n_samples + 1)
    phase = np.arange(n_samples) / 500
    return (300 * np.exp(2 * np.sin(phase)) * (noise[1:] + np.cos(phase) * noise[:-1])).astype("i2")


def raw(waveform, rate=16000):
    return MFCC(1, standardize=False, rate=rate).fit_transform([waveform])


def by_the_formulas(waveform, rate):
    window, step, n_fft = rate // 40, rate // 100, {16000: 512, 8000: 256}[rate]
    corners = 700 * np.expm1(np.linspace(0, np.log1p(rate / 2 / 700), 28))
    hertz = np.arange(n_fft // 2 + 1) * rate / n_fft
    triangles = [np.interp(hertz, corners[j : j + 3], [0, 1, 0]) for j in range(26)]
    static = []
    for start in range(0, len(waveform) - window + 1, step):
        x = waveform[start : start + window].astype(float)
        energy = np.log(max(x @ x, 1))
        x = np.r_[0.03 * x[0], x[1:] - 0.97 * x[:-1]]
        x *= 0.54 - 0.46 * np.cos(2 * np.pi * np.arange(window) / (window - 1))
        bands = [np.log(max(t @ np.abs(np.fft.rfft(x, n_fft)), 1)) for t in triangles]
        row = [
            (1 + 11 * np.sin(np.pi * k / 22))
            * np.sqrt(2 / 26)
            * sum(m * np.cos(np.pi * k * (j - 0.5) / 26) for j, m in enumerate(bands, 1))
            for k in range(1, 13)
        ]
        static.append([*row, energy])
    static = np.array(static)
    top = static[:, 12].max()
    static[:, 12] = 1 - 0.1 * (top - np.maximum(static[:, 12], top - 11.513))

    def difference(c):
        c = np.pad(c, [(2, 2), (0, 0)], "edge")
        return (c[3:-1] - c[1:-3] + 2 * (c[4:] - c[:-4])) / 10

    return np.hstack([static, difference(static), difference(difference(static))])


@pytest.mark.parametrize(
    ("waveform", "rate", "n_frames"),
    [
        (sound(10160), 16000, 62),
        (sound(2000), 8000, 23),
        (sound(560), 16000, 2),
        (sound(400), 16000, 1),
        (np.r_[np.zeros(900, "i2"), sound(900)], 16000, 9),
    ],
    ids=["16 kHz", "8 kHz", "two frames", "one frame", "digital silence"],
)
def test_values_follow_htks_formulas(waveform, rate, n_frames):
    values = raw(waveform, rate)
    assert (values.shape, values.dtype) == ((n_frames, 39), np.float32)
    assert_allclose(values, by_the_formulas(waveform, rate), atol=1e-3)


def test_values_agree_with_kaldis():
    waveform, options = sound(16000), kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.remove_dc_offset = 0, False
    options.frame_opts.window_type = "hamming"
    options.mel_opts.num_bins, options.mel_opts.low_freq = 26, 0
    options.use_power, options.use_energy = False, True  # its own MFCCs take only power spectra
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16000, waveform.tolist())
    theirs = np.array([bank.get_frame(t) for t in range(bank.num_frames_ready)])
    k = np.arange(1, 13)
    cepstra = dct(theirs[:, 1:], norm="ortho")[:, k] * (1 + 11 * np.sin(np.pi * k / 22))
    ours = raw(waveform)
    # Kaldi's triangles are straight in mels, and librosa's in hertz.
    assert np.abs(ours[:, :12] - cepstra).max() < 0.02 * cepstra.std()
    assert_allclose(ours[:, 12], 1 - 0.1 * (theirs[:, 0].max() - theirs[:, 0]), atol=1e-4)


@pytest.fixture
def frames():
    lengths = [1000, 399, 560, 0, 3000]  # 4, 0, 2, 0 and 17 frames
    return Frames.from_waveforms([sound(n, seed=n) for n in lengths], 16000)


def test_frames_index_like_rows_and_share_their_audio(frames):
    chosen = frames[3:][np.array([3, 0, 1])]
    assert (frames.shape, chosen.shape, len(chosen)) == ((23, 400), (3, 400), 3)
    assert chosen.utterances.tolist() == [4, 0, 2]
    assert chosen.samples is frames.samples
    assert 2 * 4959 < chosen.nbytes < frames.nbytes
    with pytest.raises(TypeError, match="slice"):
        frames[0]


def test_context_repeats_the_end_frames_of_each_utterance(frames):
    expected = []
    for utterance in (0, 2, 4):
        padded = np.pad(raw(frames.waveform(utterance)), [(5, 5), (0, 0)], "edge")
        expected += [padded[t : t + 11].ravel() for t in range(len(padded) - 10)]
    step = MFCC(standardize=False)
    assert_array_equal(step.fit_transform(frames), expected)
    assert step.output_shape(frames.shape) == (23, 429) == (23, len(step.get_feature_names_out()))
    assert step.estimate_cost(frames.shape, 2).memory > 4 * 23 * 429


@pytest.mark.parametrize("rows", [[22, 0, 7, 7], [5], slice(2, 9), slice(0, 0)])
def test_any_rows_get_the_same_values_even_in_another_process(frames, rows):
    step = MFCC()
    whole = step.fit_transform(frames)
    step, part = pickle.loads(pickle.dumps((step, frames[rows])))
    assert_array_equal(step.transform(part), whole[rows])


def test_standardisation_is_learnt_on_the_training_rows_alone(frames):
    plain = MFCC(1, standardize=False).fit_transform(frames)
    expected = (plain - plain[::2].mean(axis=0)) / plain[::2].std(axis=0)
    assert_allclose(MFCC(3).fit(frames[::2]).transform(frames)[:, 39:78], expected, atol=1e-4)


def test_threads_change_nothing():
    waveforms, results = [sound(48000, seed) for seed in range(20)], []
    for n_threads in (1, 3):
        with threadpool_limits(n_threads):
            results.append(MFCC(rate=16000).fit_transform(waveforms))
    assert_array_equal(*results)


def test_floats_are_put_on_the_int16_scale():
    assert_array_equal(raw(sound(900) / 32768), raw(sound(900)))


@pytest.mark.parametrize(
    ("params", "X", "message"),
    [
        ({"rate": 16000}, np.zeros((5, 400)), "speech source.*got ndarray"),
        ({}, [sound(900)], "needs rate"),
        ({"rate": 16000}, [], "no waveforms"),
        ({"rate": 16000}, ["a.wav"], "waveform 0 must be a 1-D array"),
        ({"rate": 16000}, [np.zeros((900, 2))], r"shape \(900, 2\)"),
        ({"rate": 16000}, [np.zeros(900, "i4")], "got int32"),
        ({"rate": 16000}, [sound(900), np.full(900, np.nan)], "waveform 1 holds NaN"),
        ({"rate": 16000}, [sound(399)], "no frames"),
        ({"rate": 16000, "context": 4}, [sound(900)], "odd"),
        ({"rate": 8000, "n_filters": 200}, [sound(900)], "too short for 200 mel filters"),
        ({"rate": 8000}, Frames.from_waveforms([sound(900)], 16000), "audio is at 16000 Hz"),
    ],
)
def test_bad_input_is_explained(params, X, message):
    with pytest.raises(InputError, match=message):
        MFCC(**params).fit(X)


def test_other_framing_than_in_fit_is_refused(frames):
    with pytest.raises(InputError, match=r"16000.*got.*8000"):
        MFCC().fit(frames).transform(Frames.from_waveforms([sound(900)], 8000))
