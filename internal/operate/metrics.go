package operate

import "github.com/prometheus/client_golang/prometheus"

// family is one metric of a job. docs/operating.md lists them all, and a test holds it to that.
type family struct {
	*prometheus.Desc
	name, kind, help string
	labels           []string
}

const (
	counter   = "counter"
	gauge     = "gauge"
	histogram = "histogram"
	summary   = "summary"
)

func declare(kind, name, help string, labels ...string) *family {
	name = "windrow_" + name
	f := &family{prometheus.NewDesc(name, help, labels, nil), name, kind, help, labels}
	families = append(families, f)
	return f
}

var families []*family

// No label is called job, which is Prometheus's own.
var (
	jobInfo  = declare(gauge, "job_info", "Always 1. The label is the name in the job file.", "name")
	ready    = declare(gauge, "ready", "1 if /readyz answers 200, and otherwise 0.")
	workers  = declare(gauge, "workers", "Batches that the job can process side by side.")
	restarts = declare(counter, "restarts_total", "Times that the job went back to its last commit, within the process.")

	checkpointDuration = declare(histogram, "checkpoint_duration_seconds", "Time to flush, save and commit, of checkpoints that had something to record.")
	checkpointFailures = declare(counter, "checkpoint_failures_total", "Checkpoints that failed.")
	checkpointLast     = declare(gauge, "checkpoint_last_success_timestamp_seconds",
		"When a checkpoint last ended well, on an idle job too. Until then, when the job started.")

	nodeInfo      = declare(gauge, "node_info", "Always 1. The labels describe a node.", "node", "kind", "role")
	rowsIn        = declare(counter, "node_rows_in_total", "Rows that a node took, or records that a source read.", "node")
	rowsOut       = declare(counter, "node_rows_out_total", "Rows that a node passed on, or that a sink wrote.", "node")
	rowsDiscarded = declare(counter, "node_rows_discarded_total", "Rows of a node's named outputs that nothing reads.", "node")
	nodeErrors    = declare(counter, "node_errors_total",
		"Records that a source could not decode (type rejected), and errors that ended or restarted the job (type failed).", "node", "type")
	badValues = declare(counter, "node_values_total", "What a node counts by cause: bad values in rows that went on, such as null or unseen, and outcomes such as joined.", "node", "column", "cause")
	busy      = declare(counter, "node_busy_seconds_total", "Time that all workers spent in a node, with a sink's back-pressure.", "node")
	edgeRows  = declare(counter, "edge_rows_total", "Rows sent from one node, or one of its outputs, to another.", "from", "output", "to", "input")

	partitions = declare(gauge, "source_partitions", "Partitions that this copy of the job reads.", "node")
	lag        = declare(gauge, "consumer_lag", "Offsets between the last checkpoint and the end of a partition.", "node", "topic", "partition")
	latency    = declare(histogram, "latency_seconds", "For each row, the time from the closing of its batch until every sink had taken it.", "node")
	age        = declare(histogram, "message_age_seconds", "For each row, the time from its message's timestamp until every sink had taken it.", "node")

	modelInfo     = declare(gauge, "model_info", "Always 1. The labels name the model that is serving, canary or shadow.", "node", "role", "model_version")
	modelCreated  = declare(gauge, "model_created_timestamp_seconds", "When that model was stored, or else bundled, or else written.", "node", "role")
	modelLoaded   = declare(gauge, "model_loaded_timestamp_seconds", "When that model took its role.", "node", "role")
	modelSwaps    = declare(counter, "model_swaps_total", "Changes of model since the job started.", "node", "role")
	modelRefusals = declare(counter, "model_refusals_total", "New models that could not be loaded or did not fit.", "node", "role")
	scores        = declare(summary, "scores", "Quantiles of the last 10,000 scores, with the sum and count of all.", "node", "role")
	classRows     = declare(counter, "predicted_class_rows_total", "Rows by their likeliest class, for a model with several.", "node", "role", "class")

	trainLeader      = declare(gauge, "train_leader", "1 in the copy of the job that trains, and otherwise 0.", "node")
	trainRows        = declare(gauge, "train_rows", "Rows with a usable label that the learner has had, as part of its saved state.", "node")
	trainSkipped     = declare(gauge, "train_skipped_rows", "Those of them that came too fast to be learnt from.", "node")
	trainCheckpoints = declare(counter, "train_checkpoints_total", "Training checkpoints that this process published.", "node", "result")
	trainFailures    = declare(counter, "train_failures_total", "Times that an error held learning up.", "node")
	trainLast        = declare(gauge, "train_last_checkpoint_timestamp_seconds", "When the store took its newest version, promoted or not.", "node")
	trainMetric      = declare(gauge, "train_candidate_metric", "That checkpoint's best candidate, by its mean over the folds.", "node", "metric")

	quality    = declare(gauge, "model_quality", "A metric over a version's last labelled rows, as last reported.", "node", "role", "model_version", "metric")
	errorRises = declare(counter, "model_error_rises_total", "Times that the error of live predictions was found to have risen.", "node")
	driftPSI   = declare(gauge, "feature_drift_psi", "A feature's population stability index, for the 200 that have moved most.", "node", "feature")
	drifted    = declare(gauge, "feature_drifted", "1 if that is above psi_threshold and above noise, and otherwise 0.", "node", "feature")
)
