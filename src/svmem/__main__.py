from svmem.cli import main

main()
