"""The network code that the learners share. Arrays of units hold a unit a row and a beat a column."""
