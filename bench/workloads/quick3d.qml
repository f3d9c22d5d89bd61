// Thirty models with shadows, ambient occlusion, glow and FXAA. The last argument names a picture.
import QtQuick
import QtQuick3D
import QtQuick3D.Helpers

Window {
    property int frames: 0

    width: 240
    height: 180
    visible: true
    onFrameSwapped: {
        if (++frames < 11)
            models.eulerRotation.y += 5
        else if (frames === 11)
            view.grabToImage(picture => {
                picture.saveToFile(Qt.application.arguments.slice(-1)[0])
                Qt.quit()
            })
    }

    View3D {
        id: view
        anchors.fill: parent
        environment: ExtendedSceneEnvironment {
            aoEnabled: true
            glowEnabled: true
            fxaaEnabled: true
            backgroundMode: SceneEnvironment.Color
            clearColor: "black"
        }

        PerspectiveCamera { z: 500 }
        DirectionalLight { castsShadow: true; eulerRotation.x: -40 }
        Repeater3D {
            id: models
            model: 30

            Model {
                source: index % 2 ? "#Cube" : "#Cone"
                x: index % 6 * 90 - 225
                y: Math.floor(index / 6) * 90 - 180
                scale: Qt.vector3d(0.5, 0.5, 0.5)
                materials: PrincipledMaterial { baseColor: "orange" }
            }
        }
    }
}
