"""The page behind `hopinion explore`. It runs the models through the public interface alone.

`society` and `memory` hold what one browser tab is doing, and know nothing of the browser. The views lay out
their controls with NiceGUI, and `server` serves them.
"""
