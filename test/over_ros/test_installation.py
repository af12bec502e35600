"""colcon, and where DDS traffic can go, on both distributions."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT, run

pytestmark = pytest.mark.parametrize("distro", ["jazzy", "humble"])

# Counts what leaves through a network card, in a namespace where that card leads nowhere.
ON_A_PRIVATE_NETWORK = """
set -e
sysctl -qw net.ipv6.conf.default.disable_ipv6=1 || true
ip link set lo up
ip link add card type veth peer name wire
ip address add 192.0.2.1/24 dev card
ip link set card up
ip link set wire up
ip route add default dev card
"$0" demo frames:=10
echo "packets $(awk '$1 == "card:" {print $11}' /proc/net/dev)"
"""


@pytest.mark.skipif(" " in sys.executable, reason="colcon's scripts do not quote Python's path")
def test_a_colcon_workspace_builds_and_runs(distro, tmp_path, monkeypatch):
    monkeypatch.setenv("SEG_ROS_DISTRO", distro)
    hidden = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "install", "log")
    shutil.copytree(ROOT, tmp_path / "src" / "seg_ros", ignore=hidden)
    script = """
        python -m colcon build && rm -r src build && source install/setup.bash &&
        python -c 'import seg_ros; print(seg_ros.__file__)' && ros2 pkg prefix seg_ros &&
        ros2 run seg_ros seg_ros models && ros2 launch seg_ros demo.launch.py frames:=3
    """
    printed = run([ROOT / "run", "bash", "-c", script], cwd=tmp_path, timeout=200)
    assert f"\n{tmp_path}/install/seg_ros\n" in printed
    assert f"\n{tmp_path}/install/seg_ros/lib/" in printed
    assert "Labelled 3 frames" in printed


@pytest.mark.parametrize("opened", [False, True])
def test_nothing_leaves_the_machine_unless_asked(distro, opened, tmp_path, monkeypatch):
    probe = "unshare -rn ip link add card type veth peer name wire"
    if subprocess.run(probe, shell=True, capture_output=True).returncode:
        pytest.skip("needs network namespaces and iproute2")
    monkeypatch.setenv("SEG_ROS_DISTRO", distro)
    if (ROOT / ".run" / "ros").exists() or opened:  # a machine's own ROS 2 keeps its own default
        monkeypatch.delenv("ROS_LOCALHOST_ONLY")
        monkeypatch.delenv("ROS_AUTOMATIC_DISCOVERY_RANGE")
    if opened:
        monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    words = ["unshare", "-rn", "bash", "-c", ON_A_PRIVATE_NETWORK, ROOT / "run"]
    printed = run(words, cwd=tmp_path, timeout=120)
    assert "Labelled 10 frames" in printed
    assert (int(printed.rpartition("packets ")[2]) > 0) == opened
