package importer

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/evidencelog/evidencelog/statement"
)

func init() {
	register(format{name: "lm-evaluation-harness", claims: isLMEval, read: readLMEval})
}

func isLMEval(s *source) bool {
	return s.outline["/results"] && (s.outline["/n-shot"] || s.outline["/versions"] || s.outline["/group_subtasks"])
}

// lmResults is a results file. Its maps are by task or group.
type lmResults struct {
	Results    map[string]map[string]any `json:"results"`
	Subtasks   map[string][]string       `json:"group_subtasks"`
	Configs    map[string]lmTaskConfig   `json:"configs"`
	Versions   map[string]label          `json:"versions"`
	Shots      map[string]any            `json:"n-shot"`
	TaskHashes map[string]string         `json:"task_hashes"`
	Counts     map[string]struct {
		Effective *uint64 `json:"effective"`
	} `json:"n-samples"`
	Config struct {
		Args     any `json:"model_args"` // "a=b,c=d", or an object
		SHA      any `json:"model_sha"`
		Revision any `json:"model_revision"`
	} `json:"config"`
	ModelName string `json:"model_name"`
	Version   string `json:"lm_eval_version"`
	Date      any    `json:"date"`
}

type lmTaskConfig struct {
	Metrics []struct {
		Metric      any `json:"metric"`
		Aggregation any `json:"aggregation"`
	} `json:"metric_list"`
	Filters []struct {
		Name string `json:"name"`
	} `json:"filter_list"`
}

func readLMEval(j *job, src *source) error {
	var r lmResults
	j.expect(src.size)
	if err := j.readJSON(src.path, func(s *stream) error { return s.decode(&r) }); err != nil {
		return err
	}
	suites := r.suites()
	if len(suites) == 0 {
		return inFile(src.path, errors.New("it holds the results of no task"))
	}
	files := map[string]string{}
	for _, tasks := range suites {
		j.expect(src.size)
		for _, task := range tasks {
			if path, size := samplesFile(src.path, task); path != "" {
				files[task] = path
				j.expect(2 * size)
			}
		}
	}
	for _, suite := range slices.Sorted(maps.Keys(suites)) {
		name := suite
		if len(suites) == 1 {
			name = ""
		}
		d, err := j.begin(name)
		if err != nil {
			return err
		}
		sources, err := r.writeTasks(d, suites[suite], files)
		if err != nil {
			return err
		}
		if err := d.finish(r.describe(d, suite, suites[suite]), append(sources, src.path)...); err != nil {
			return err
		}
	}
	return nil
}

// writeTasks adds the rows of the tasks, and returns the files that held them.
func (r *lmResults) writeTasks(d *draft, tasks []string, files map[string]string) (sources []string, err error) {
	for _, task := range tasks {
		if path := files[task]; path != "" {
			sources = append(sources, path)
			if err := d.job.readJSON(path, func(s *stream) error { return r.writeSamples(d, task, s) }); err != nil {
				return nil, err
			}
		}
	}
	if missing := len(tasks) - len(sources); missing > 0 {
		d.warnf("%d of %d tasks have no samples file, and so no scores: run lm-eval with --log_samples, "+
			"and keep the samples files beside the results file", missing, len(tasks))
	}
	return sources, nil
}

var lmStamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?`)

// samplesFile finds the task's samples by the time stamp in the results file's name.
func samplesFile(results, task string) (path string, size int64) {
	stamps := lmStamp.FindAllString(filepath.Base(results), -1)
	if len(stamps) == 0 || strings.ContainsAny(task, `/\`) {
		return "", 0
	}
	for _, extension := range []string{".jsonl", ".json"} {
		path := filepath.Join(filepath.Dir(results), "samples_"+task+"_"+stamps[len(stamps)-1]+extension)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, info.Size()
		}
	}
	return "", 0
}

// suites returns the tasks of each group or task that gets a bundle.
func (r *lmResults) suites() map[string][]string {
	nested := map[string]bool{}
	for _, children := range r.Subtasks {
		for _, child := range children {
			nested[child] = true
		}
	}
	suites, seen := map[string][]string{}, map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		if tasks := r.tasks(name, map[string]bool{}); len(r.Subtasks[name]) == 0 || r.shareMetric(tasks) {
			suites[name] = tasks
			return
		}
		for _, child := range r.Subtasks[name] {
			add(child)
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(r.Results)), slices.Collect(maps.Keys(r.Subtasks))) {
		if !nested[name] {
			add(name)
		}
	}
	return suites
}

// tasks returns the tasks at or beneath name, each once.
func (r *lmResults) tasks(name string, seen map[string]bool) (tasks []string) {
	if seen[name] {
		return nil
	}
	seen[name] = true
	if len(r.Subtasks[name]) == 0 {
		return []string{name}
	}
	for _, child := range r.Subtasks[name] {
		tasks = append(tasks, r.tasks(child, seen)...)
	}
	slices.Sort(tasks)
	return tasks
}

func (r *lmResults) shareMetric(tasks []string) bool {
	counts := map[string]int{}
	for _, task := range tasks {
		for _, metric := range r.metrics(task) {
			if counts[metric]++; counts[metric] == len(tasks) {
				return true
			}
		}
	}
	return false
}

// metrics returns what a task or group reports, each as "name,filter".
func (r *lmResults) metrics(name string) (metrics []string) {
	for key := range r.Results[name] {
		metric, _, _ := strings.Cut(key, ",")
		isLabel := slices.Contains([]string{"alias", "name", "samples", "sample_len", "sample_count", " "}, key)
		if !isLabel && !strings.HasSuffix(metric, "_stderr") {
			metrics = append(metrics, key)
		}
	}
	slices.Sort(metrics)
	return metrics
}

// lmNotMeans are the built-in metrics that by default are not a mean of rows.
var lmNotMeans = []string{
	"bits_per_byte", "bleu", "brier_score", "bypass", "byte_perplexity", "chrf", "f1", "mcc", "perplexity", "ter", "word_perplexity",
}

// isMean reports whether a task's figure for a metric is the mean of its rows.
func (r *lmResults) isMean(task, metric string) bool {
	name, _, _ := strings.Cut(metric, ",")
	for _, m := range r.Configs[task].Metrics {
		if aggregation := str(m.Aggregation); str(m.Metric) == name && aggregation != "" {
			return aggregation == "mean" || aggregation == "nanmean"
		}
	}
	return !slices.Contains(lmNotMeans, name)
}

func (r *lmResults) describe(d *draft, suite string, tasks []string) run {
	found := run{
		subject:   statement.Subject{Ref: r.model(), Version: cmp.Or(str(r.Config.SHA), str(r.Config.Revision))},
		suite:     statement.Suite{ID: suite, Revision: string(r.Versions[suite])},
		evaluator: statement.Evaluator{ID: "lm-eval", Version: r.Version},
		result:    statement.ResultCompleted,
		planned:   r.planned(tasks),
	}
	if found.suite.Revision == "N/A" {
		found.suite.Revision = ""
	}
	if seconds, ok := r.Date.(float64); ok {
		found.created = time.Unix(int64(seconds), 0)
	}
	settings := map[string]any{}
	for _, task := range tasks {
		settings[task] = []any{r.Shots[task], r.TaskHashes[task]}
		for _, metric := range r.metrics(task) {
			if !r.isMean(task, metric) {
				d.leaveOut(metric)
			}
		}
	}
	found.settings = settings
	for _, metric := range r.metrics(suite) {
		if value, ok := r.Results[suite][metric].(float64); ok && !d.leftOut[metric] {
			found.headlines = append(found.headlines, headline{metric, value})
		}
	}
	return found
}

func (r *lmResults) planned(tasks []string) *uint64 {
	var total uint64
	for _, task := range tasks {
		count := r.Counts[task].Effective
		if count == nil {
			return nil
		}
		total += *count
	}
	return &total
}

// model returns the model's name, which early versions have only among its arguments.
func (r *lmResults) model() string {
	name := r.ModelName
	for _, key := range []string{"pretrained", "model"} {
		name = cmp.Or(name, str(member(r.Config.Args, key)))
		for argument := range strings.SplitSeq(str(r.Config.Args), ",") {
			if value, ok := strings.CutPrefix(argument, key+"="); ok {
				name = cmp.Or(name, value)
			}
		}
	}
	return name
}
