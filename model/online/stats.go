package online

// Stats counts what has become of the rows since the learner began.
type Stats struct {
	// Task is empty until it is known.
	Task Task `json:"task,omitempty"`
	// Rows had a usable label, and Unusable did not. Of Rows, thinning left Kept.
	Rows     int64 `json:"rows"`
	Unusable int64 `json:"unusable"`
	Kept     int64 `json:"kept"`
	// SetAside were in bursts of flipped or wild labels that have ended.
	SetAside int64 `json:"set_aside"`
	// Skipped left the window before any work had looked at them: the learner fell behind.
	Skipped     int64 `json:"skipped"`
	WindowRows  int64 `json:"window_rows"`
	WindowBytes int64 `json:"window_bytes"`
	Updates     int64 `json:"updates"`
	Drifts      int64 `json:"drifts"`
	Checkpoints int64 `json:"checkpoints"`
}

func (l *learner) stats() Stats {
	return Stats{
		Task: l.Classes.Task, Rows: l.Rows, Unusable: l.Unusable, Kept: l.window.end, SetAside: l.Screen.SetAside, Skipped: l.Skipped,
		WindowRows: l.window.end - l.window.start, WindowBytes: l.window.bytes(), Updates: l.Updates, Drifts: l.Drifts, Checkpoints: l.Checkpoints,
	}
}
