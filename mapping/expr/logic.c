/* Three-valued logic, and the functions that fail on purpose. */
#include "mapping/expr/kernels.h"

/* Each operand runs only on the rows that those before it left open. `decisive` is the value that settles a row. */
static void connect(LgCall *call, bool decisive) {
    LgRows *settled = decisive ? &call->truth.yes : &call->truth.no;
    LgRows *unanimous = decisive ? &call->truth.no : &call->truth.yes;
    LgRows open = *unanimous = call->rows;
    for (size_t i = 0; i < call->expr->n_args; i++) {
        LgTruth operand;
        lg_evaluate_truth(call->frame, call->expr->args[i], &open, &operand);
        lg_rows_add(settled, decisive ? operand.yes.words : operand.no.words);
        lg_rows_keep(unanimous, decisive ? operand.no.words : operand.yes.words);
        lg_rows_remove(&open, settled->words);
    }
}

void lg_and(LgCall *call) {
    connect(call, false);
}

void lg_or(LgCall *call) {
    connect(call, true);
}

void lg_not(LgCall *call) {
    LgTruth operand;
    lg_evaluate_truth(call->frame, call->expr->args[0], &call->rows, &operand);
    call->truth = (LgTruth){operand.no, operand.yes};
}

void lg_isnull(LgCall *call) {
    LgColumn value = lg_evaluate(call->frame, call->expr->args[0], &call->rows);
    call->truth = (LgTruth){call->rows, call->rows};
    lg_rows_remove_nulls(&call->truth.no, &value, call->n_rows);
    lg_rows_remove(&call->truth.yes, call->truth.no.words);
}

void lg_reject(LgCall *call) {
    LgColumn messages = lg_evaluate(call->frame, call->expr->args[0], &call->rows);
    LG_EACH_ROW (row, call->rows) {
        LgView message = lg_view_at(&messages, row);
        lg_row_error(call->context, row, "%s: %.*s", call->frame->label, (int)message.length, message.data);
    }
}

void lg_abort(LgCall *call) {
    LgColumn messages = lg_evaluate(call->frame, call->expr->args[0], &call->rows);
    if (call->context->stop)
        return;
    lg_rows_remove(&call->rows, call->context->failed);
    LG_EACH_ROW (row, call->rows) {
        LgView message = lg_view_at(&messages, row);
        lg_context_stop(call->context, LG_ERROR_DATA, "%s: ABORT: %.*s", call->frame->label, (int)message.length,
                        message.data);
        call->context->stop_origin = call->frame->batch->origins[row];
        return;
    }
}
