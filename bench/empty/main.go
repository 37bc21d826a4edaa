// Empty is the floor for any command: a Go program that does nothing.
package main

func main() {}
