"""Tables, the sources of their values, and the record of a hunt."""
