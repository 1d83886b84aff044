"""From a signal to model inputs. Arrays in, arrays out."""
