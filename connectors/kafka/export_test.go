package kafka

// ClientIDOfEarlierRun is what this process would have been called before a restart in a container.
func ClientIDOfEarlierRun() string {
	earlier := thisProcess()
	earlier.run = "EARLIER2"
	return earlier.clientID()
}
