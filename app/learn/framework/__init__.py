"""The objective that most algorithms share: `loss(F on labeled rows) + ½‖w‖² + ½ tr(FᵀMF)`.

F = Hw holds the scores of all rows. An algorithm names a basis H, a penalty M and a loss.
"""
