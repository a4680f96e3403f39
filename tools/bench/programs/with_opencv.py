"""OpenCV: each frame of a video is uploaded, filtered, warped and downloaded."""

import os
import sys
from typing import Any

from application import measure, need, sized

# By itself, OpenCV takes no CPU device.
os.environ["OPENCV_OPENCL_DEVICE"] = ":GPU:" if sys.argv[1] == "gpu" else ":CPU:"
np = need("numpy")
cv2 = need("cv2")
if not cv2.ocl.useOpenCL() or not cv2.ocl.Device.getDefault().name():
    sys.exit("OpenCV has found no OpenCL device")

width, height = sized(320, 1280, 3840), sized(240, 720, 2160)
frame = cv2.resize(np.random.default_rng(1).integers(0, 256, (height // 8, width // 8, 3), np.uint8), (width, height))
turn = cv2.getRotationMatrix2D((width / 2, height / 2), 7, 1)
shape = cv2.getStructuringElement(cv2.MORPH_RECT, (5, 5))


def step() -> list[Any]:
    colour = cv2.UMat(frame)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    smooth = cv2.GaussianBlur(grey, (7, 7), 1.5)
    slope = cv2.magnitude(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    edges = cv2.dilate(cv2.threshold(cv2.convertScaleAbs(slope), 60, 255, cv2.THRESH_BINARY)[1], shape)
    turned = cv2.resize(cv2.warpAffine(colour, turn, (width, height)), (width // 2, height // 2))
    return [edges.get(), cv2.medianBlur(turned, 3).get()]


measure(step, sized(3, 30, 100))
