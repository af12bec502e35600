def models() -> None:
    """List the shipped models."""
    from seg_ros.models.folder import DEFAULT_MODEL, open_model, shipped_models

    for name in shipped_models():
        card = open_model(name).card
        scores = ", ".join(f"{key} {miou:.1f}" for key, miou in card.validation_miou.items())
        print(f"{name}{' (default)' if name == DEFAULT_MODEL else ''}")
        print(f"  {card.description}")
        print(
            f"  network:          {card.network.name} at {card.input_size[0]}x{card.input_size[1]}"
        )
        print(f"  input:            {'colour and depth' if card.uses_depth else 'colour'}")
        print(f"  classes:          {', '.join(card.class_names)}")
        print(f"  validation mIoU:  {scores}")
        print(f"  licence:          {card.licence}")
