"""Room simulation and enhancement, beside pyroomacoustics."""

import numpy as np
import pyroomacoustics as pra
from protocols import decoded, two_microphones
from timing import best_time, correlation, peak_megabytes, report, speech_clips

from sklspk import MultichannelEnhancer
from sklspk.acoustics import simulate_rir

ROOM, SOURCE, MICROPHONE = (5, 4, 2.5), (1.2, 1.5, 1.4), (3.6, 2.3, 1.1)
pra.constants.set("num_threads", 1)


def room() -> None:
    absorption, order = pra.inverse_sabine(1.0, ROOM)

    def theirs() -> np.ndarray:
        box = pra.ShoeBox(ROOM, 16000, materials=pra.Material(absorption), max_order=order)
        box.add_source(SOURCE).add_microphone(MICROPHONE).compute_rir()
        return box.rir[0][0][pra.constants.get("frac_delay_length") // 2 :]

    same = simulate_rir(ROOM, SOURCE, MICROPHONE, reflection=(1 - absorption) ** 0.5, exact=True)
    agreement, peer_time = correlation(same.samples[:8000], theirs()[:8000]), best_time(theirs)
    for exact, target in [(False, 20), (True, 2)]:

        def ours(exact: bool = exact) -> None:
            simulate_rir(ROOM, SOURCE, MICROPHONE, rt60=1.0, exact=exact)

        note = f"{peak_megabytes(ours):.0f} MB" + f"; correlation {agreement:.4f}" * exact
        report(
            f"Room response, {exact=}", best_time(ours), "pyroomacoustics", peer_time, target, note
        )


def enhancer() -> None:
    scene = two_microphones("test", 0)
    mixture = decoded(scene.fit_transform(speech_clips()[:1]))
    ours = MultichannelEnhancer(2).fit(scene[0].corrupt(speech_clips()[8:]))

    def theirs() -> np.ndarray:
        spectra = pra.transform.stft.analysis(mixture[0].samples, 2048, 512, pra.hann(2048))
        return pra.transform.stft.synthesis(pra.bss.fastmnmf2(spectra, n_src=3), 2048, 512)

    ours_time = best_time(lambda: ours.transform(mixture)[0].samples)
    report("Enhancing 7 s from two microphones", ours_time, "FastMNMF2", best_time(theirs), 5)
