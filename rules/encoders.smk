rule train_encoder:
    """Train one of our encoders, or the user's, on all views at once."""
    input:
        store=model_store,
    output:
        checkpoint=RUN / "checkpoints/{model}{repeat}.safetensors",
    log:
        RUN / "logs/train/{model}{repeat}.log",
    wildcard_constraints:
        model="|".join(VARIANTS),
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=720, gpu=1),
    params:
        call=lambda w: Call(
            "encoders:train_encoder",
            uses=networks_of(w.model),
            section=plan.recipe(w.model).section,
            model=plan.model_of(w.model),
            network=plan.design(w.model),
            encoder=plan.user_code(w.model),
            previous=plan.initial(w.model),
            settings=plan.settings(w.model).only(EncoderTraining),
            further=plan.variants[w.model].further,
            splitting=source_of(w).splitting.of_subjects_alone(),
            any_direction=source_of(w).dataset.any_direction or None,
            changes=plan.variants[w.model].changes,
            feeding=plan.settings(w.model).feeding,
            **plan.training(w.repeat),
        ),
        cost=lambda w: estimates.encoder_training(plan, w.model),
    run:
        execute(output, threads, resources)


rule keep_initial:
    """The model in `init_from`, to be scored before it is fine-tuned."""
    output:
        checkpoint=RUN / f"checkpoints/{BEFORE}.safetensors",
    log:
        RUN / f"logs/{BEFORE}.log",
    localrule: True
    params:
        call=lambda w: Call("chains:keep_initial", previous=plan.initial(BEFORE)),
    run:
        execute(output, threads, resources)
