"""Building a misère quotient heap by heap. docs/misere.md gives the method."""
