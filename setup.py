from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

# With --symlink-install, colcon runs a link to this file.
lines = Path(__file__).resolve().with_name("requirements.txt").read_text().splitlines()
# A robot and `./run` get PyAV. With it, a plain install would not fit in 700 MB.
video = [line for line in lines if line.startswith("av>")]

setup(
    name="seg_ros",
    version="0.2.0",
    description="Real-time semantic segmentation of camera topics, on TensorRT or a CPU.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["seg_ros", "seg_ros.*"]),
    package_data={
        "seg_ros.models": ["*/*.yaml", "*/*.onnx", "*/*.json", "*/*.safetensors"],
        "seg_ros.evaluation": ["page.html"],
        "seg_ros.labelling.tool": ["page/*"],
        "seg_ros.training": ["recipes/*.yaml"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/seg_ros"]),
        ("share/seg_ros", ["package.xml"]),
        ("share/seg_ros/launch", glob("launch/*.launch.py")),
        ("share/seg_ros/config", glob("config/*.*")),
    ],
    install_requires=[
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        *(line for line in lines if not line.startswith("#") and line not in video),
    ],
    extras_require={
        "cluster": ["cryptography", "distributed"],
        # From 1.18, Warp's wheels need CUDA 13.
        "cuda12": ["cuda-bindings==12.*", "warp-lang==1.17.*"],
        "cuda13": ["cuda-bindings==13.*", "warp-lang>=1.18"],
        "fast": [],  # OpenVINO is in every install
        "hub": [
            "torch>=2.9",
            "torchvision",
            "huggingface-hub>=1.0",
            "safetensors",
            "transformers>=5",
            "segmentation-models-pytorch>=0.5",
        ],
        "video": video,
        # With pytest here, `colcon test` runs it, and not unittest.
        "test": ["pytest"],
        "train": [
            *video,
            "torch>=2.9",
            "safetensors",
            "timm>=1.0",
            "tensorboard",
            "flask>=3",
            "threadpoolctl",
            "h5py",
            "scipy",
        ],
    },
    entry_points={
        "console_scripts": [
            "seg_ros = seg_ros.cli.main:main",
            "segmentation_node = seg_ros.ros.process:segmentation_node",
            "demo_player = seg_ros.ros.process:demo_player",
            "replay_player = seg_ros.ros.process:replay_player",
        ]
    },
)
