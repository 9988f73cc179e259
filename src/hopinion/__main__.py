from hopinion.cli.main import main

main()
