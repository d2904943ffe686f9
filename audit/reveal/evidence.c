#include "audit/reveal/evidence.h"

#include "oracle/base/memory.h"

static hu_status start(hu_evidence *evidence)
{
    const hu_box *box = evidence->groups->box;
    const int draws = evidence->groups->draws;
    hu_sum *sum = &evidence->sum;
    for (hu_role role = 0; role < HU_ROLES; role++) {
        if (!hu_box_has(box, role))
            continue;
        HU_TRY(hu_alloc(box->ctx, (size_t)(draws * (role == HU_ROLE_BIAS ? 1 : box->terms)),
                        sizeof(double), &evidence->values[role]));
        sum->operands[role] = (hu_operand){evidence->values[role], HU_FLOAT64};
    }
    const bool has_b = hu_box_has(box, HU_ROLE_B);
    hu_sum_add_output_axis(sum, draws, box->terms, has_b ? box->terms : 0,
                           hu_box_has(box, HU_ROLE_BIAS));
    hu_sum_add_term_axis(sum, box->terms, 1, has_b);
    return hu_tensor_new(box->ctx, box->result_dtype, &(hu_shape){1, {draws}}, &evidence->computed);
}

hu_status hu_evidence_load(hu_evidence *evidence, int group)
{
    const hu_groups *groups = evidence->groups;
    const hu_box *box = groups->box;
    const int64_t terms = box->terms;
    if (!evidence->computed)
        HU_TRY(start(evidence));
    const hu_element element = hu_element_at(&box->sum, groups->items[group].first);
    evidence->sum.divisor = element.divisor;
    evidence->results = groups->items[group].results;
    hu_term_place *places;
    HU_TRY(hu_alloc(box->ctx, (size_t)terms, sizeof *places, &places));
    for (int64_t term = 0; term < terms; term++)
        places[term] = hu_box_place(box, &element, term);
    for (int draw = 0; draw < groups->draws; draw++) {
        const double *values = hu_groups_values(groups, draw);
        for (int64_t term = 0; term < terms; term++)
            evidence->values[HU_ROLE_A][draw * terms + term] =
                places[term].is_padding ? 0 : values[places[term].slot];
        if (evidence->values[HU_ROLE_B])
            memcpy(evidence->values[HU_ROLE_B] + draw * terms, values + terms,
                   (size_t)terms * sizeof *values);
        if (evidence->values[HU_ROLE_BIAS])
            evidence->values[HU_ROLE_BIAS][draw] = values[2 * terms];
    }
    hu_free(box->ctx, places);
    return hu_check_cancelled(box->ctx);
}

void hu_evidence_free(hu_evidence *evidence)
{
    for (hu_role role = 0; role < HU_ROLES; role++)
        hu_free(evidence->groups->box->ctx, evidence->values[role]);
    hu_tensor_free(evidence->computed);
    *evidence = (hu_evidence){evidence->groups};
}

/* No random term is zero. */
bool hu_evidence_is_covered(const hu_evidence *evidence, const hu_skeleton *skeleton)
{
    for (int64_t term = 0; term < skeleton->terms; term++)
        if (skeleton->nodes[term].size == 0 && evidence->values[HU_ROLE_A][term] != 0)
            return false;
    return true;
}

hu_status hu_evidence_replay(hu_evidence *evidence, const hu_skeleton *skeleton,
                             hu_order arithmetic, int *matches)
{
    hu_tree tree = {skeleton->ctx, skeleton->terms};
    arithmetic.trees = &tree;
    arithmetic.tree_count = 1;
    arithmetic.outputs_per_tree = 1;
    arithmetic.fused = hu_fused_terms(skeleton) > 0;
    hu_status status = hu_skeleton_to_tree(skeleton, arithmetic.fused, &tree);
    for (int64_t term = 0; term < tree.terms; term++)
        if (skeleton->nodes[term].size == 0)
            hu_tree_add(&tree, (hu_addition){tree.terms + (int64_t)tree.count, term});
    if (status == HU_OK)
        status = hu_replay(skeleton->ctx, &evidence->sum, &arithmetic, evidence->computed);
    hu_tree_free(&tree);
    *matches = 0;
    for (int draw = 0; draw < evidence->groups->draws && status == HU_OK; draw++)
        *matches += hu_load_real(evidence->computed->data, evidence->computed->dtype, draw) ==
                    evidence->results[draw];
    return status;
}
