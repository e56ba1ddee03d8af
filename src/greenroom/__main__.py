from greenroom.frontends.cli.app import main

main()
