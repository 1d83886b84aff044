"""What a model reads of a beat or of a record, and extra training beats. Arrays in, arrays out."""
