/* The sources, steps and targets of a spec, and which reads which. Errors: LG_ERROR_USAGE. */
#pragma once
#include "mapping/spec/source.h"
#include "mapping/spec/target.h"
#include "mapping/steps/step.h"

#define LG_MAX_STEPS 1000
#define LG_MAX_ENDPOINTS 100 /* Of each kind. */

/* Each logs what the one before it does, and more. */
typedef enum { LG_TRACING_TERSE, LG_TRACING_NORMAL, LG_TRACING_VERBOSE_INIT, LG_TRACING_VERBOSE_DATA } LgTracing;
extern const char *const lg_tracing_names[];

typedef struct {
    size_t index;     /* In the graph. */
    const char *name; /* NULL for a step that was given none. A lone `source:` or `target:` is named by its key. */
    char *label;      /* For messages: "source orders", "step 2 (filter)". */
    const LgYaml *at; /* Where the spec has it. NULL if there is no spec. */
    LgTracing tracing;
    GPtrArray *inputs; /* LgNodeSpec, all earlier in the graph. The first is the one that `from` names. */

    /* It has one of these four. */
    LgSourceSpec *source;
    const LgStepKind *kind;
    LgTargetSpec *target;
    char *group_name; /* "step.group": it stands for one output of the step that it reads. */

    const LgYaml *body, *sibling; /* Of a step. */
    size_t group;                 /* Which output. */
} LgNodeSpec;

/* A graph is an array of LgNodeSpec: the sources, then the steps with their groups, then the targets. */
GPtrArray *lg_graph_new(void);

/* The values of the spec's top-level keys, NULL where absent. */
typedef struct {
    LgYaml *source, *sources, *steps, *target, *targets;
    LgTracing tracing;
    uint64_t max_errors;
} LgGraphKeys;

gboolean lg_graph_read(GPtrArray *graph, const LgYaml *document, const LgGraphKeys *keys, const LgReach *reach,
                       LgParameters *parameters, const LgScope *scope, GError **error);

/* Adds a source that has nothing but a path, which it borrows. */
gboolean lg_graph_add_path(GPtrArray *graph, const char *path, const LgReach *reach, GError **error);

/* Fails unless there is a target, and every source and step leads to one. A preview does without this.
 * A binary source must be alone with its target. */
gboolean lg_graph_check_complete(const GPtrArray *graph, const LgYaml *document, GError **error);

/* The node that a user means by `name`: its own name, a step's number from 1, or a step's kind if no other is of that
 * kind. "source" and 0 are the first source, and NULL is the last step or else the first source. */
const LgNodeSpec *lg_graph_find(const GPtrArray *graph, const char *name, GError **error);
