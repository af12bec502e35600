from seg_ros.cli.main import main

main()
