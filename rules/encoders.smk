rule train_encoder:
    """Train one of our encoders, or the user's, on all views at once."""
    input:
        store=lambda w: training_store(w.model),
    output:
        checkpoint=RUN / "checkpoints/{model}{repeat}.safetensors",
    log:
        RUN / "logs/train/{model}{repeat}.log",
    wildcard_constraints:
        model="|".join(ENCODERS),
    threads: share("device_share")
    resources:
        gpu=1,
        mem_mb=lambda w: estimates.encoder_megabytes(plan, w.model),
        runtime=720,
    params:
        call=lambda w: Call(
            "encoders:train_encoder",
            uses=networks_of(w.model),
            section=ENCODERS[w.model].section,
            model=w.model,
            network=design_of(w.model),
            encoder=plan.user_code(w.model),
            previous=plan.initial(w.model),
            settings=plan.settings(w.model).only(EncoderTraining),
            splitting=plan.splitting(plan.training_set(w.model), gallery=()),
            any_direction=plan.training_set(w.model).dataset.any_direction or None,
            changes=plan.changes(ENCODERS[w.model].section),
            **plan.settings(w.model).model_dump(include={"clips", "test_clips"}),
            **plan.training(w.repeat),
        ),
        cost=lambda w: estimates.encoder_training(plan, w.model),
    run:
        execute(output, threads, resources)
