"""pyFAI: the frames of a detector are integrated to a curve and to a map."""

from typing import Any

from application import measure, need, sized

np = need("numpy")
detectors = need("pyFAI.detectors")
azimuthal = need("pyFAI.integrator.azimuthal")

side = sized(128, 768, 2048)
detector = detectors.Detector(1e-4, 1e-4, max_shape=(side, side))
integrator = azimuthal.AzimuthalIntegrator(0.1, side * 4e-5, side * 5e-5, detector=detector, wavelength=1e-10)
frame = np.random.default_rng(1).poisson(100, (side, side)).astype(np.int32)


def step() -> list[Any]:
    curve = integrator.integrate1d(frame, 1000, method=("bbox", "csr", "opencl", (0, 0)), unit="q_nm^-1")
    cake = integrator.integrate2d(frame, 200, 36, method=("no", "csr", "opencl", (0, 0)), unit="2th_deg")
    if any(result.method.impl_lower != "opencl" for result in (curve, cake)):
        raise SystemExit("pyFAI has not used OpenCL")
    return [curve.intensity, cake.intensity]


measure(step, sized(2, 20, 100))
