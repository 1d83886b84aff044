"""What the stages do: each module reads its inputs, calls the library and writes its outputs."""
