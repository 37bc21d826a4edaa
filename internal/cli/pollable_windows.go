package cli

// pollable has nothing to gain here, where an inherited pipe cannot be made asynchronous.
func pollable[Stream any](stream Stream) (_ Stream, restore func()) { return stream, func() {} }
