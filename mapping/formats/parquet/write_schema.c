#include "mapping/formats/parquet/write_schema.h"

typedef struct {
    LgParquetLayout *layout;
    bool nanoseconds;
    GArray *leaves;
    GPtrArray *path;
    const int32_t *field_ids; /* Those still to be given out, or NULL. */
    const char *empty;        /* The first struct with no members. */
} Builder;

typedef struct {
    unsigned repetition, definition;
} Depth;

const char *lg_parquet_repeated_name(LgTypeId id) {
    return id == LG_LIST ? "list" : id == LG_MAP ? "key_value" : NULL;
}

static void add_leaf(Builder *builder, const LgParquetBranch *branch, LgType type, Depth depth) {
    bool to_micros = type.nanos && !builder->nanoseconds;
    type.nanos &= builder->nanoseconds;
    LgParquetLeaf leaf = lg_parquet_leaf(&(LgField){branch->shown, .type = type});
    leaf.to_micros = to_micros;
    leaf.max_repetition = depth.repetition;
    leaf.max_definition = depth.definition;
    leaf.path_length = builder->path->len;
    leaf.path = (const char **)g_memdup2((void *)builder->path->pdata, leaf.path_length * sizeof *leaf.path);
    g_array_append_val(builder->leaves, leaf);
}

static void grow_branch(Builder *builder, LgParquetBranch *branch, LgType type, Depth depth);

static void add_members(Builder *builder, LgParquetBranch *branch, LgType type, Depth depth) {
    const char *repeated = lg_parquet_repeated_name(type.id);
    if (repeated) {
        g_ptr_array_add(builder->path, (char *)repeated);
        builder->layout->n_elements++;
        depth = (Depth){depth.repetition + 1, depth.definition + 1};
    }
    branch->n_members = type.members->count;
    branch->members = g_new0(LgParquetBranch, branch->n_members);
    if (!branch->n_members && !builder->empty)
        builder->empty = branch->shown;
    for (size_t i = 0; i < branch->n_members; i++) {
        LgParquetBranch *member = &branch->members[i];
        member->is_key = type.id == LG_MAP && i == 0;
        if (type.id == LG_MAP)
            member->name = member->is_key ? "key" : "value";
        else
            member->name = type.id == LG_LIST ? "element" : type.members->items[i].name;
        member->shown = g_strconcat(branch->shown, ".", member->name, NULL);
        grow_branch(builder, member, type.members->items[i].type, depth);
    }
}

/* Completes a branch that has its names. `depth` is its parent's. */
static void grow_branch(Builder *builder, LgParquetBranch *branch, LgType type, Depth depth) {
    int path_length = (int)builder->path->len;
    g_ptr_array_add(builder->path, (char *)branch->name);
    builder->layout->n_elements++;
    depth.definition += !branch->is_key;
    branch->id = type.id;
    branch->field_id = builder->field_ids ? *builder->field_ids++ : -1;
    branch->first_leaf = builder->leaves->len;
    if (lg_type_is_nested(type))
        add_members(builder, branch, type, depth);
    else
        add_leaf(builder, branch, type, depth);
    branch->n_leaves = builder->leaves->len - branch->first_leaf;
    g_ptr_array_set_size(builder->path, path_length);
}

gboolean lg_parquet_layout_init(LgParquetLayout *layout, const LgWriteRequest *request, GError **error) {
    const LgSchema *schema = request->schema;
    *layout = (LgParquetLayout){
        .n_fields = schema->count,
        .fields = g_new0(LgParquetBranch, schema->count),
        .codec = request->codec == LG_CODEC_DEFAULT ? LG_CODEC_SNAPPY : request->codec,
        .pool = request->pool,
    };
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    Builder builder = {layout, request->nanoseconds, g_array_new(FALSE, FALSE, sizeof(LgParquetLeaf)), path,
                       request->field_ids};
    for (size_t i = 0; i < schema->count; i++) {
        layout->fields[i] = (LgParquetBranch){schema->fields[i].name, g_strdup(schema->fields[i].name)};
        grow_branch(&builder, &layout->fields[i], schema->fields[i].type, (Depth){0});
    }
    layout->n_leaves = builder.leaves->len;
    layout->leaves = (LgParquetLeaf *)g_array_free(builder.leaves, FALSE);
    return !builder.empty ||
           lg_fail(error, LG_ERROR_USAGE,
                   "field \"%s\" is a struct with no members, which Parquet cannot hold\n  leave the field out",
                   builder.empty);
}

static void free_branches(LgParquetBranch *branches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free_branches(branches[i].members, branches[i].n_members);
        g_free(branches[i].shown);
    }
    g_free(branches);
}

void lg_parquet_layout_clear(LgParquetLayout *layout) {
    free_branches(layout->fields, layout->n_fields);
    for (size_t i = 0; i < layout->n_leaves; i++)
        g_free((void *)layout->leaves[i].path);
    g_free(layout->leaves);
}
