"""The `ros2` command and its `launch` verb, which the ROS 2 that `./run` sets up lacks."""

import argparse
import sys
from pathlib import Path


def find_launch_file(words: list[str]) -> tuple[str, list[str]]:
    """From `FILE ...` or `PACKAGE FILE ...`: the file's path, and the words after it."""
    from ament_index_python.packages import PackageNotFoundError, get_package_share_directory

    if Path(words[0]).is_file():
        return words[0], words[1:]
    try:
        share = Path(get_package_share_directory(words[0]))
    except (PackageNotFoundError, ValueError):
        sys.exit(f"'{words[0]}' is neither a launch file nor a package.")
    files = {path.name: path for path in sorted(share.glob("launch/*.*"))}
    if len(words) < 2 or words[1] not in files:
        sys.exit(f"Name one of the launch files of {words[0]}: {', '.join(files)}.")
    return str(files[words[1]]), words[2:]


def launch(argv: list[str]) -> int:
    from launch import LaunchDescription, LaunchService
    from launch.actions import IncludeLaunchDescription
    from launch.launch_description_sources import (
        AnyLaunchDescriptionSource,
        get_launch_description_from_any_launch_file,
    )

    parser = argparse.ArgumentParser("ros2 launch")
    parser.add_argument("words", nargs="+", metavar="[PACKAGE] FILE [name:=value ...]")
    parser.add_argument("-s", "--show-args", "--show-arguments", action="store_true")
    parser.add_argument("-d", "--debug", action="store_true")
    parser.add_argument("-n", "--noninteractive", action="store_true")
    options = parser.parse_intermixed_args(argv)
    path, arguments = find_launch_file(options.words)

    if options.show_args:
        for argument in get_launch_description_from_any_launch_file(path).get_launch_arguments():
            print(f"{argument.name}\n    {argument.description}")
        return 0
    pairs = [argument.partition(":=") for argument in arguments]
    for name, _, value in pairs:
        if not name or not value:
            sys.exit(f"malformed launch argument '{name}', expected format '<name>:=<value>'")
    noninteractive = options.noninteractive or not sys.stdin.isatty()
    service = LaunchService(argv=arguments, noninteractive=noninteractive, debug=options.debug)
    include = IncludeLaunchDescription(
        AnyLaunchDescriptionSource(path), launch_arguments=[(n, v) for n, _, v in pairs]
    )
    service.include_launch_description(LaunchDescription([include]))
    return int(service.run())


if __name__ == "__main__":
    if sys.argv[1:2] == ["launch"]:
        sys.exit(launch(sys.argv[2:]))
    from ros2cli.cli import main

    sys.exit(main())
