from insightnet.cli import main

main(prog_name="insightnet")
