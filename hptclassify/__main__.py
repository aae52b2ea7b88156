from hptclassify.cli import main

main()
