rule train_stage1_step:
    """Train the CNN on one step of the curriculum, starting from the step before."""
    input:
        store=model_store,
        previous=lambda w: step_of(w, step_number(w.step) - 1),
    output:
        checkpoint=step_checkpoint(STEP),
    log:
        RUN / "logs/{chain}{repeat}/{step}.log",
    wildcard_constraints:
        chain="stage1|stage1_all",
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=120, gpu=1),
    params:
        call=lambda w: Call(
            "stage1:train_step",
            section="stage1",
            model=w.chain,
            any_direction=source_of(w).dataset.any_direction or None,
            settings=plan.config.stage1.only(Stage1Step),
            **step_settings(w),
        ),
        cost=lambda w: estimates.chain_step(plan, w.chain, CHAINS[w.chain][w.step]),
        cached=is_step_cached,
    run:
        execute(output, threads, resources)


rule train_stage2_group:
    """Train the re-embedder on one group of views, starting from the group before."""
    input:
        store=model_store,
        embeddings=lambda w: embeddings_of("stage1", source_of(w), w.repeat),
        previous=lambda w: step_of(w, step_number(w.step) - 1),
    output:
        checkpoint=step_checkpoint(STEP),
    log:
        RUN / "logs/{chain}{repeat}/{step}.log",
    wildcard_constraints:
        chain="stage2",
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=60, gpu=1),
    params:
        call=lambda w: Call(
            "stage2:train_group",
            section="stage2",
            settings=plan.config.stage2.only(Stage2Step),
            **step_settings(w),
        ),
        cost=lambda w: estimates.chain_step(plan, w.chain, CHAINS[w.chain][w.step]),
        cached=is_step_cached,
    run:
        execute(output, threads, resources)


rule keep_last_step:
    """Keep the end of a chain, whether or not the steps are kept."""
    input:
        last=lambda w: step_of(w, len(CHAINS[w.chain])),
    output:
        checkpoint=RUN / "checkpoints/{chain}{repeat}.safetensors",
    log:
        RUN / "logs/{chain}{repeat}/last.log",
    wildcard_constraints:
        chain="stage1|stage1_all|stage2",
    localrule: True
    params:
        call=lambda w: Call(
            "chains:keep_last",
            chain=plan.config.model_dump(include={w.chain.removesuffix("_all")}),
            changes=plan.changes(w.chain.removesuffix("_all")),
        ),
    run:
        execute(output, threads, resources)
