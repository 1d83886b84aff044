from ecgpipe.cli import app

app(prog_name="ecgpipe")
